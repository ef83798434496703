--- Pinning a trace, with at most one question.
local buffers = require('debrief.buffers')
local daemon = require('debrief.daemon')
local layout = require('debrief.layout')
local pages = require('debrief.pages')
local task = require('debrief.task')
local wording = require('debrief.wording')

local M = {}

--- The page that waits for an answer.
local asking ---@type integer?

--- Asks on a tab page, where the text can be scrolled and searched. Leaving it is a no.
---@param preview debrief.PinPreview
---@return boolean
local function ask(preview)
  if asking and vim.api.nvim_buf_is_valid(asking) then
    vim.api.nvim_buf_delete(asking, { force = true })
  end
  local came_from, accepted = vim.api.nvim_get_current_win(), false
  local buffer = buffers.page('pin', pages.pin(preview), {})
  asking = buffer
  vim.cmd('tab sbuffer ' .. buffer)
  local window = vim.api.nvim_get_current_win()
  layout.set(window, layout.PAGE_OPTIONS)
  layout.set(window, { winbar = '%#DebriefTitle# Pin%*  A accept  q cancel' })
  for key, answer in pairs({ A = true, q = false }) do
    vim.keymap.set('n', key, function()
      accepted = answer
      vim.api.nvim_buf_delete(buffer, { force = true })
      if vim.api.nvim_win_is_valid(came_from) then
        vim.api.nvim_set_current_win(came_from)
      end
    end, { buffer = buffer, nowait = true, desc = answer and 'Debrief pin' or 'Debrief cancel' })
  end
  task.await(function(done)
    vim.api.nvim_create_autocmd('BufWipeout', { buffer = buffer, callback = done })
  end)
  return accepted
end

---@param pinned debrief.Pinned
local function report(pinned)
  local lines = { ('pinned "%s" to %s.'):format(pinned.name, wording.short(pinned.commit)) }
  for _, finding in ipairs(pinned.skipped) do
    lines[#lines + 1] = ('  Left out %s: %s'):format(finding.step or 'a step', finding.message)
  end
  for _, warning in ipairs(pinned.warnings) do
    lines[#lines + 1] = warning.message
  end
  if #pinned.files > 0 then
    lines[#lines + 1] = 'To share it, commit ' .. table.concat(pinned.files, ', ')
  end
  if #pinned.addOptions > 0 then
    lines[#lines + 1] = ('Add them with `git add %s`.'):format(table.concat(pinned.addOptions, ' '))
  end
  local is_loud = #pinned.skipped > 0 or vim.iter(pinned.warnings):any(wording.is_loud)
  task.say(lines, is_loud and vim.log.levels.WARN or nil)
end

--- Pins a trace, in a task.
---@param request { workspace: string, trace: string, commit?: string }
function M.run(request)
  ---@type debrief.PinPreview
  local preview = daemon.call('pin.preview', request)
  if preview.question and not ask(preview) then
    task.say('nothing was pinned.')
  else
    report(daemon.call('pin', preview.pin))
  end
end

return M
