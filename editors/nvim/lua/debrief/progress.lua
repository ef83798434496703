--- How much of each workspace's change is unread and unexplained, for those who have asked.
local daemon = require('debrief.daemon')
local task = require('debrief.task')

local M = {}

---@class debrief.ProgressEntry
---@field progress? debrief.ReviewProgress Nothing outside git, or before the first answer.
---@field stale boolean
---@field asking boolean

--- By workspace's root.
---@type table<string, debrief.ProgressEntry>
local entries = {}
---@type fun()[]
local listeners = {}

--- One question at a time, and one more if anything has happened since it was asked.
---@param root string
---@param entry debrief.ProgressEntry
local function ask(root, entry)
  while entry.stale and not daemon.is_lost() do
    entry.stale = false
    local status = daemon.try('review.status', { workspace = root })
    if not vim.deep_equal(entry.progress, status and status.progress) then
      entry.progress = status and status.progress
      for _, listener in ipairs(listeners) do
        task.run(listener)
      end
    end
  end
  entry.asking = false
  vim.cmd.redrawstatus({ bang = true })
end

--- What was last heard. It never waits: if that is out of date, the daemon is asked afterwards.
---@param root string
---@return debrief.ReviewProgress?
function M.of(root)
  local entry = entries[root] or { stale = true, asking = false }
  entries[root] = entry
  if entry.stale and not entry.asking and not daemon.is_lost() then
    entry.asking = true
    vim.schedule(function()
      task.run(ask, root, entry)
    end)
  end
  return entry.progress
end

--- Has `listener` run as a task when the figures have changed, or should be asked for again.
---@param listener fun()
function M.on_change(listener)
  table.insert(listeners, listener)
end

--- The daemon never watches sources, so the editor's own events count too.
local function expire()
  for _, entry in pairs(entries) do
    entry.stale = true
  end
  for _, listener in ipairs(listeners) do
    task.run(listener)
  end
  vim.cmd.redrawstatus({ bang = true })
end

for _, event in ipairs({ 'changed', 'reviewed', 'reconnected' }) do
  daemon.on(event, expire)
end
vim.api.nvim_create_autocmd(
  { 'BufWritePost', 'FileChangedShellPost', 'FocusGained', 'TermLeave' },
  {
    group = vim.api.nvim_create_augroup('debrief.progress', {}),
    desc = 'Keep the progress of the review up to date',
    callback = function()
      expire()
    end,
  }
)

return M
