--- What the reader can do. Each function runs in a task.
local daemon = require('debrief.daemon')
local pin = require('debrief.pin')
local player = require('debrief.player')
local rebind = require('debrief.rebind')
local review = require('debrief.review')
local task = require('debrief.task')
local threads = require('debrief.threads')
local wording = require('debrief.wording')
local workspaces = require('debrief.workspaces')

local M = {}

local STEP_GONE = 'that step is no longer in the trace'

--- The step on screen, which is the one that the reader means.
---@return debrief.Shown
local function shown()
  player.session()
  return player.shown() or error({ kind = 'refused', cause = 'the trace is still opening' })
end

--- The step on screen, if it has code.
---@return debrief.Shown
local function shown_code()
  local now = shown()
  if not now.step.state then
    task.refuse('this step shows no code')
  end
  return now
end

--- The traces of the current workspace.
---@return debrief.TraceList
local function traces()
  local list, failure = workspaces.follow(workspaces.current())
  return list or error(failure)
end

function M.list()
  local list = traces()
  if #list.traces == 0 then
    return task.say({
      ('there are no traces in %s yet.'):format(list.workspace),
      '`debriefctl init` sets up your agent to write them, and `debriefctl demo` makes one to try.',
    })
  end
  local info = task.select('Traces', list.traces, wording.trace)
  if info then
    player.open(list.workspace, list.workspace .. '/' .. info.path)
  end
end

---@param name? string
---@param step? string
function M.open(name, step)
  local folder = workspaces.current()
  traces()
  if name and name:find('[/\\]') then
    local path = vim.fn.fnamemodify(name, ':p')
    name = vim.uv.fs_stat(path) and path or name
  end
  player.open(folder, name, step)
end

---@param direction 1|-1
---@param count? string
local function move(direction, count)
  local session = player.session()
  local distance = tonumber((count or '1'):match('^%d+$'))
  if not distance then
    task.refuse(('"%s" is not a count'):format(count))
  end
  local position = math.max(1, math.min(session.position + direction * distance, #session.stops))
  if position == session.position then
    task.say(('this is the %s step.'):format(direction > 0 and 'last' or 'first'))
  end
  player.go(math.floor(position))
end

---@param count? string
function M.next(count)
  move(1, count)
end

---@param count? string
function M.prev(count)
  move(-1, count)
end

---@param name? string By default the present step, brought back into view.
function M.step(name)
  player.show({ position = name and player.position_of(player.session().stops, name) })
end

function M.steps()
  local stops = player.session().stops
  local step = task.select('Steps', stops, function(stop)
    return wording.plain(wording.step(stop))
  end)
  if step then
    local position = player.find(player.session().stops, step)
    player.go(position or error({ kind = 'notFound', cause = STEP_GONE }))
  end
end

function M.overview()
  player.show({ view_kind = player.session().view_kind == 'overview' and 'step' or 'overview' })
end

function M.diff()
  local step = shown_code().step
  if step.state.partial and step.type ~= 'showDiff' then
    task.refuse('only some lines of this file are known, so it cannot be compared')
  end
  player.show({ view_kind = player.session().view_kind == 'diff' and 'step' or 'diff' })
end

function M.authored()
  player.show({ mode = 'authored' })
end

function M.workspace()
  player.show({ mode = 'workspace' })
end

function M.toggle()
  player.show({ mode = player.session().mode == 'authored' and 'workspace' or 'authored' })
end

---@param text? string By default the reader is asked.
function M.comment(text)
  local now = shown()
  local discussed = vim.iter(now.step.threads):rfind(function(thread)
    return not thread.done and #thread.messages > 1
  end)
  -- Once it has had an answer, more words are a reply, and replace nothing.
  if discussed then
    threads.reply(now.trace.workspace, discussed, text)
    return
  end
  text = text or task.input('Comment (empty removes it): ', now.step.comment)
  if text then
    local _, failure = daemon.try('comment', player.address(now.trace, now.step, { text = text }))
    if failure then
      local gone = { kind = 'refused', cause = STEP_GONE .. '; nothing was saved' }
      task.give_back(failure.kind == 'notFound' and gone or failure, text)
    end
    task.say(text == '' and 'the comment is removed.' or 'the comment is saved.')
    player.refresh()
  end
end

---@param text? string By default the reader is asked.
function M.reply(text)
  local root, thread = threads.meant(player.shown())
  if thread then
    threads.reply(root, thread, text)
  end
end

---@param text? string A last message.
function M.done(text)
  local root, thread = threads.meant(player.shown())
  if thread then
    threads.finish(root, thread, text)
  end
end

function M.send()
  threads.send(traces().workspace)
end

function M.threads()
  threads.open(traces().workspace)
end

---@param ... string For `debriefctl review`.
function M.review(...)
  review.open(traces().workspace, { ... })
end

---@param revision? string By default HEAD.
function M.pin(revision)
  if revision and vim.startswith(revision, '-') then
    task.refuse('usage is :Debrief pin [revision]')
  end
  pin.run(player.address(shown().trace, nil, { commit = revision }))
  player.refresh()
end

function M.unpin()
  local unpinned = daemon.call('unpin', player.address(shown().trace))
  player.refresh()
  task.say(
    #unpinned.files > 0 and 'the trace plays from its snapshots again.'
      or 'the trace is not pinned.'
  )
end

function M.rebind()
  rebind.run(shown_code())
end

function M.delete()
  local trace = shown().trace
  local name = wording.line(trace.info.name)
  if task.select(('Delete "%s"?'):format(name), { 'Cancel', 'Delete' }, tostring) == 'Delete' then
    daemon.call('trace.remove', player.address(trace))
    player.close()
    task.say(('deleted "%s". `debriefctl restore` brings it back.'):format(name))
  end
end

function M.close()
  if threads.is_current() then
    threads.close()
  else
    player.close()
  end
end

return M
