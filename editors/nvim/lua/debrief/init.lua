--- The plugin's public functions. Every other module is private. See `:help debrief`.
local M = {}

--- Changes the options, and loads the plugin if its manager has not.
---@param options? debrief.Options
function M.setup(options)
  require('debrief.config').set(options or {})
  vim.cmd.runtime('plugin/debrief.lua')
end

--- What is on screen, or else what is waiting. It never holds text from a trace.
---@return string
function M.statusline()
  local shown = require('debrief.player').shown()
  if shown then
    local badge = require('debrief.wording').badge(shown)
    return ('Debrief: %s %d/%d'):format(badge, shown.position, #shown.stops)
  end
  if require('debrief.daemon').is_lost() then
    return 'Debrief: daemon stopped'
  end
  local unread = require('debrief.workspaces').unread()
  return unread > 0 and ('Debrief: %d unread'):format(unread) or ''
end

--- How much of the current folder's change is unread and unexplained, if it has one.
---@return string
function M.review_status()
  local root = require('debrief.workspaces').root()
  return root and require('debrief.wording').remaining(require('debrief.progress').of(root)) or ''
end

return M
