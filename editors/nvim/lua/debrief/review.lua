--- The review, which is `debriefctl review` in a terminal on a tab page of its own.
local program = require('debrief.program')

local M = {}

---@param folder string
---@param arguments string[]
function M.open(folder, arguments)
  local path, absent = program.find()
  if not path then
    error(absent)
  end
  local came_from = vim.api.nvim_get_current_win()
  vim.cmd.tabnew()
  local buffer = vim.api.nvim_get_current_buf()
  vim.bo.bufhidden, vim.bo.buflisted = 'wipe', false
  vim.opt_local.number, vim.opt_local.relativenumber, vim.opt_local.signcolumn = false, false, 'no'
  local options = {
    cwd = folder,
    -- After a failure its last words stay on screen.
    on_exit = function(_, code)
      if code == 0 and vim.api.nvim_buf_is_valid(buffer) then
        local was_current = vim.api.nvim_get_current_buf() == buffer
        vim.api.nvim_buf_delete(buffer, { force = true })
        if was_current and vim.api.nvim_win_is_valid(came_from) then
          vim.api.nvim_set_current_win(came_from)
        end
      end
    end,
  }
  local has_term_option = vim.fn.has('nvim-0.11') == 1
  options.term = has_term_option or nil
  local start = has_term_option and 'jobstart' or 'termopen'
  vim.fn[start](vim.list_extend({ path, 'review' }, arguments), options)
  vim.cmd.startinsert()
end

return M
