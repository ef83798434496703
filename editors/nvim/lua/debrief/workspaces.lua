--- The folders that are watched, and news of their traces.
local config = require('debrief.config')
local daemon = require('debrief.daemon')
local paths = require('debrief.paths')
local task = require('debrief.task')
local wording = require('debrief.wording')

local M = {}

--- The folders subscribed to.
---@type table<string, true>
local folders = {}

--- Whether each trace is unread, by its workspace's root and then its path.
---@type table<string, table<string, boolean>>
local known = {}

---@param folder string
---@param marker string
---@return boolean
local function is_under(folder, marker)
  return vim.fs.find(marker, { path = folder, upward = true })[1] ~= nil
end

--- Agents often reuse a name, so a trace that becomes unread again is news too, unless it is open.
---@param root string
---@param info debrief.TraceInfo
---@param was_unread? boolean
local function announce(root, info, was_unread)
  if not config.options.notify or not info.unread or was_unread then
    return
  end
  local shown = require('debrief.player').shown()
  if not (shown and shown.trace.workspace == root and shown.trace.info.path == info.path) then
    local place = vim.tbl_count(known) > 1 and ' in ' .. vim.fs.basename(root) or ''
    task.say(wording.line(('new trace "%s"%s. :Debrief open plays it.'):format(info.name, place)))
  end
end

--- The folder whose traces the user means: the player's own in its tab page, else the current
--- file's if it has any, else the current one.
---@return string
function M.current()
  if vim.t.debrief_workspace then
    return vim.t.debrief_workspace
  end
  local folder = vim.fs.dirname(vim.api.nvim_buf_get_name(0))
  local is_file = vim.bo.buftype == '' and paths.is_absolute(folder) and vim.uv.fs_stat(folder)
  return is_file and is_under(folder, '.debrief') and folder or vim.fn.getcwd()
end

--- Whether there could be traces to list, judged without the daemon.
---@param folder string
---@return boolean
function M.may_have_traces(folder)
  return is_under(folder, '.debrief')
end

--- Follows a folder's traces and lists them, in a task.
---@param folder string
---@return debrief.TraceList?
---@return debrief.Error?
function M.follow(folder)
  local _, refusal = daemon.try('subscribe', { workspace = folder })
  if refusal then
    return nil, refusal
  end
  folders[folder] = true
  ---@type debrief.TraceList?, debrief.Error?
  local list, failure = daemon.try('trace.list', { workspace = folder })
  if list then
    local before, now = known[list.workspace], {}
    for _, info in ipairs(list.traces) do
      now[info.path] = info.unread
      if before then
        announce(list.workspace, info, before[info.path])
      end
    end
    known[list.workspace] = now
    vim.cmd.redrawstatus({ bang = true })
  end
  return list, failure
end

--- Follows a folder that the user has entered, if it is a project.
---@param folder string
function M.enter(folder)
  if not config.options.watch or folders[folder] then
    return
  end
  local has_traces = M.may_have_traces(folder)
  if has_traces or is_under(folder, '.git') then
    folders[folder] = true
    task.run(function()
      local _, failure = M.follow(folder)
      -- Where Debrief has never been used, its absence is no news.
      if failure and has_traces then
        task.say(task.explain(failure), vim.log.levels.WARN)
      end
    end)
  end
end

--- The root of the current folder's workspace, if that is followed.
---@return string?
function M.root()
  local folder, nearest = vim.fn.getcwd(), nil
  for root in pairs(known) do
    if #root > #(nearest or '') and paths.is_within(folder, root) then
      nearest = root
    end
  end
  return nearest
end

--- How many traces are unread in the workspace of the current folder.
---@return integer
function M.unread()
  local count = 0
  for _, unread in pairs(known[M.root()] or {}) do
    count = count + (unread and 1 or 0)
  end
  return count
end

daemon.on('changed', function(change)
  local traces, info = known[change.workspace], change.info
  if not traces then
    return
  end
  if not info then
    traces[change.path] = nil
  elseif info.steps > 0 then
    announce(change.workspace, info, traces[change.path])
    traces[change.path] = info.unread
  end
  vim.cmd.redrawstatus({ bang = true })
end)

daemon.on('reconnected', function()
  for _, folder in ipairs(vim.tbl_keys(folders)) do
    M.follow(folder)
  end
end)

return M
