--- The grammar of `:Debrief`.
local actions = require('debrief.actions')
local daemon = require('debrief.daemon')
local player = require('debrief.player')
local task = require('debrief.task')
local workspaces = require('debrief.workspaces')

local M = {}

--- How long completion waits for the daemon, in milliseconds.
local REPLY_TIMEOUT = 3000

--- How many arguments each command takes at most.
local ARITY = {
  list = 0,
  open = 2,
  next = 1,
  prev = 1,
  step = 1,
  steps = 0,
  overview = 0,
  diff = 0,
  authored = 0,
  workspace = 0,
  toggle = 0,
  comment = 1,
  reply = 1,
  done = 1,
  send = 0,
  threads = 0,
  review = math.huge,
  pin = 1,
  unpin = 0,
  rebind = 0,
  delete = 0,
  close = 0,
}

--- Runs `:Debrief`.
---@param words string[]
---@param typed string The arguments as they were typed.
function M.run(words, typed)
  local name, arguments = words[1] or 'list', vim.list_slice(words, 2)
  if name == 'comment' or name == 'reply' or name == 'done' then
    arguments = { typed:match('^%s*%a+%s+(%S.*)$') }
  end
  task.run(function()
    if not ARITY[name] then
      task.refuse(('there is no command "%s"'):format(name), 'See :help :Debrief')
    elseif #arguments > ARITY[name] then
      task.refuse(('too many arguments for "%s"'):format(name), 'See :help :Debrief-' .. name)
    end
    actions[name](unpack(arguments))
  end)
end

--- Asks the daemon about the current workspace, unless it plainly has no traces.
---@param method string
---@param trace? string
---@return any
local function ask(method, trace)
  local folder = workspaces.current()
  return workspaces.may_have_traces(folder)
    and task.block(REPLY_TIMEOUT, function()
      return (daemon.try(method, { workspace = folder, trace = trace }))
    end)
end

--- Each trace's name, or its path where the name is shared.
---@return string[]
local function trace_names()
  local list, uses = ask('trace.list') or { traces = {} }, {}
  for _, info in ipairs(list.traces) do
    uses[info.name] = (uses[info.name] or 0) + 1
  end
  return vim.tbl_map(function(info)
    return uses[info.name] == 1 and info.name
      or vim.fn.fnamemodify(list.workspace .. '/' .. info.path, ':.')
  end, list.traces)
end

--- Each step's id, or `@N` where an earlier step has that id.
---@param trace? debrief.Trace
---@return string[]
local function step_names(trace)
  local names, taken = {}, {}
  for _, step in ipairs(trace and player.stops_of(trace) or {}) do
    names[#names + 1] = taken[step.id] and '@' .. step.index or step.id
    taken[step.id] = true
  end
  return names
end

---@param before string[] The arguments before the one being typed.
---@return string[]
local function candidates(before)
  local name, shown = before[1], player.shown()
  if not name then
    return vim.fn.sort(vim.tbl_keys(ARITY))
  elseif name == 'open' and #before == 1 then
    return trace_names()
  elseif name == 'open' and #before == 2 then
    return step_names(ask('trace.get', (before[2]:gsub('\\(.)', '%1'))))
  elseif name == 'step' and #before == 1 then
    return step_names(shown and shown.trace)
  elseif name == 'review' and before[#before] == '--trace' then
    return trace_names()
  elseif name == 'review' then
    return { '--all', '--since', '--trace', '--turn' }
  end
  return name == 'pin' and #before == 1 and { 'HEAD' } or {}
end

--- Completes `:Debrief`.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(line)
  local words = vim.fn.split(line:match('Deb%a*%s+(.*)$') or '', [[\\\@<!\s\+]], true)
  local lead = table.remove(words)
  local matches = {}
  for _, candidate in ipairs(candidates(words)) do
    local escaped = vim.fn.escape(candidate, ' \\')
    if vim.startswith(escaped, lead) and not candidate:find('%c') then
      matches[#matches + 1] = escaped
    end
  end
  return matches
end

return M
