--- The player's tab page: the code, the old side of a diff beside it, and the card below.
local M = {}

--- For a window that shows words, not code.
M.PAGE_OPTIONS = {
  wrap = true,
  linebreak = true,
  number = false,
  relativenumber = false,
  list = false,
  spell = false,
  cursorline = false,
  foldenable = false,
  foldcolumn = '0',
  colorcolumn = '',
  statuscolumn = '',
  signcolumn = 'yes',
}

---@type { code?: integer, old?: integer, card?: integer }
local windows = {}
local came_from ---@type integer?

---@param role 'code'|'old'|'card'
---@return integer? window
function M.window(role)
  local window = windows[role]
  return window and vim.api.nvim_win_is_valid(window) and window or nil
end

--- Whether the player's tab page is the current one.
---@return boolean
function M.is_current()
  local code = M.window('code')
  return code ~= nil and vim.api.nvim_win_get_tabpage(code) == vim.api.nvim_get_current_tabpage()
end

--- Opens the tab page, unless it is open.
---@param closed fun() Called if the user closes the code's window.
function M.open(closed)
  if M.window('code') then
    return
  end
  came_from = vim.api.nvim_get_current_win()
  vim.cmd.tabnew()
  vim.bo.bufhidden, vim.bo.buflisted = 'wipe', false
  local code = vim.api.nvim_get_current_win()
  windows.code = code
  vim.api.nvim_create_autocmd('WinClosed', {
    pattern = tostring(code),
    once = true,
    callback = vim.schedule_wrap(function()
      if windows.code == code then
        closed()
      end
    end),
  })
end

--- Shows a buffer in the window that has this role, which is made if need be.
---@param role 'code'|'old'|'card'
---@param buffer integer
---@return integer window
function M.show(role, buffer)
  local window = M.window(role)
  if not window then
    -- A split of the whole tab page is only made in the current one.
    window = vim.api.nvim_win_call(assert(M.window('code')), function()
      local where = role == 'card' and { split = 'below', win = -1 } or { split = 'left', win = 0 }
      return vim.api.nvim_open_win(buffer, false, where)
    end)
    windows[role] = window
  elseif vim.api.nvim_win_get_buf(window) ~= buffer then
    vim.api.nvim_win_set_buf(window, buffer)
  end
  return window
end

--- Sets options for as long as a window shows its present buffer.
---@param window integer
---@param options table<string, any>
function M.set(window, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = window, scope = 'local' })
  end
end

--- Runs an Ex command in a window.
---@param window integer
---@param command string
function M.run(window, command)
  vim.api.nvim_win_call(window, function()
    vim.cmd(command)
  end)
end

--- Leaves diff mode, and closes the old side.
function M.end_diff()
  local code, old = M.window('code'), M.window('old')
  if code and vim.wo[code].diff then
    M.run(code, 'diffoff')
  end
  if old then
    vim.api.nvim_win_close(old, true)
  end
end

--- Closes the player's windows, and no others.
function M.close()
  local was_current = M.is_current()
  local open = vim.tbl_filter(vim.api.nvim_win_is_valid, vim.tbl_values(windows))
  windows = {}
  for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
    vim.t[tab].debrief_workspace = nil
  end
  for _, window in ipairs(open) do
    -- The editor's last window cannot be closed.
    if not pcall(vim.api.nvim_win_hide, window) then
      M.run(window, 'diffoff | enew')
    end
  end
  if was_current and came_from and vim.api.nvim_win_is_valid(came_from) then
    vim.api.nvim_set_current_win(came_from)
  end
end

return M
