--- The trace that is being played, and the reader's place in it.
local config = require('debrief.config')
local daemon = require('debrief.daemon')
local layout = require('debrief.layout')
local paths = require('debrief.paths')
local progress = require('debrief.progress')
local task = require('debrief.task')
local view = require('debrief.view')
local wording = require('debrief.wording')

local M = {}

--- How long a reader waits without being told why, in milliseconds.
local PATIENCE = 1500

---@alias debrief.ViewKind 'step'|'diff'|'overview'

--- Where the reader has asked to be. The screen follows once the daemon has answered.
---@class debrief.Session
---@field trace debrief.Trace
---@field stops debrief.Step[]
---@field stamp? string The trace file's state when it was read; nothing, if that is out of date.
---@field position integer Among the stops.
---@field awaited? { step: debrief.Step, position: integer } The reader's step, while a rewrite lacks it.
---@field mode debrief.Mode
---@field view_kind debrief.ViewKind
---@field moved boolean Whether the reader has gone anywhere since it opened.
---@field asked boolean Whether the reader waits for the screen to change.

--- What is on screen.
---@class debrief.Shown
---@field trace debrief.Trace
---@field stops debrief.Step[]
---@field position integer
---@field step debrief.Step
---@field is_first boolean
---@field resolved? debrief.Resolved
---@field editable? boolean Whether it is the working file itself.
---@field diff? debrief.FileDiff
---@field failure? debrief.Error Why the step's code cannot be shown.

local session ---@type debrief.Session?
local shown ---@type debrief.Shown?
--- Counts requests to draw, so that a slow answer never covers a later one.
local draw_count = 0

---@param trace debrief.Trace
---@return string
local function file_of(trace)
  local path = trace.info.path
  return paths.is_absolute(path) and path or trace.workspace .. '/' .. path
end

--- The parameters that name a trace, and one of its steps.
---@param trace debrief.Trace
---@param step? debrief.Step
---@param more? table
---@return table
function M.address(trace, step, more)
  local params =
    { workspace = trace.workspace, trace = file_of(trace), step = step and step.identity }
  return vim.tbl_extend('error', params, more or {})
end

---@param trace debrief.Trace
---@return string
local function stamp_of(trace)
  local stat = vim.uv.fs_stat(file_of(trace))
  return stat and ('%d %d.%d'):format(stat.size, stat.ctime.sec, stat.ctime.nsec) or 'gone'
end

--- The steps that there is something to show for.
---@param trace debrief.Trace
---@return debrief.Step[]
function M.stops_of(trace)
  return vim.tbl_filter(function(step)
    return step.stop
  end, trace.steps)
end

--- The position of a step among the stops of any reading of its trace, unless it has left.
---@param stops debrief.Step[]
---@param step debrief.Step
---@return integer?
function M.find(stops, step)
  for position, stop in ipairs(stops) do
    if stop.identity == step.identity then
      return position
    end
  end
end

--- Takes a new reading of the trace, staying on the same step if it is still there.
---@param state debrief.Session
---@param trace debrief.Trace
---@param stops debrief.Step[]
local function replace_trace(state, trace, stops)
  local present = state.stops[state.position]
  local awaited = state.awaited or { step = present, position = state.position }
  local found = M.find(stops, awaited.step)
  -- A step that has taken its place keeps it. One from an unfinished trace does not.
  local stand_in = state.position >= awaited.position and M.find(stops, present)
  state.position = found or stand_in or math.min(awaited.position, #stops)
  state.awaited = not found and awaited or nil
  state.trace, state.stops = trace, stops
end

--- Reads the trace again if its file has changed.
---@param state debrief.Session
---@return debrief.Error?
local function reread(state)
  local stamp = stamp_of(state.trace)
  if stamp == state.stamp then
    return nil
  end
  ---@type debrief.Trace?, debrief.Error?
  local trace, failure = daemon.try('trace.get', M.address(state.trace))
  local stops = trace and M.stops_of(trace) or {}
  if not trace or #stops == 0 then
    return failure or { kind = 'notFound', cause = 'this trace has no steps now' }
  end
  replace_trace(state, trace, stops)
  state.stamp = stamp
end

--- Asks the daemon for all that the present step needs.
---@param state debrief.Session
---@return debrief.Shown
local function fetch_step(state)
  local failure = reread(state)
  local trace, step = state.trace, state.stops[state.position]
  ---@type debrief.Shown
  local next_shown = {
    trace = trace,
    stops = state.stops,
    position = state.position,
    step = step,
    is_first = not state.moved,
    failure = failure,
  }
  if failure or not step.state or state.view_kind == 'overview' then
    return next_shown
  end
  local is_diff = step.type == 'showDiff' or state.view_kind == 'diff'
  local mode = is_diff and 'authored' or state.mode
  local resolved, diff
  resolved, failure = daemon.try('resolve', M.address(trace, step, { mode = mode }))
  -- Beside a whole file, every line that an excerpt lacks would look added.
  if resolved and is_diff and (step.type == 'showDiff' or not resolved.partial) then
    diff, failure = daemon.try('diff', M.address(trace, step))
  end
  next_shown.failure, next_shown.resolved, next_shown.diff =
    failure, not failure and resolved or nil, diff
  -- A file that the daemon would not read, such as a FIFO or a link out, is never opened.
  next_shown.editable = not failure and mode == 'workspace' and resolved.content ~= ''
  return next_shown
end

--- A reader who has closed the player's window, or opened another file in it, is left alone.
---@param state debrief.Session
---@return boolean
local function should_draw(state)
  return state.asked or view.is_showing()
end

--- Brings the screen up to date, in a task.
---@param state debrief.Session
local function draw(state)
  draw_count = draw_count + 1
  local own_draw, answered = draw_count, false
  vim.defer_fn(function()
    if state.asked and state == session and own_draw == draw_count and not answered then
      task.say('waiting for the daemon…')
    end
  end, PATIENCE)
  local next_shown ---@type debrief.Shown
  repeat
    next_shown = fetch_step(state)
    -- A fetch can change which version is served, and so move the step's lines and pointers.
    local text = next_shown.resolved
    if text and not vim.deep_equal(text.range, next_shown.step.range) then
      state.stamp = nil
      next_shown = fetch_step(state)
    end
    if own_draw ~= draw_count then
      return
    end
  -- A write between the two questions would pair a step's old words with its new code.
  until next_shown.failure or state.stamp == stamp_of(state.trace)
  answered = true
  -- No window can be changed from the command-line window.
  if vim.fn.getcmdwintype() ~= '' or not should_draw(state) then
    return
  end
  local asked, before = state.asked, shown
  local keep_place = not asked
    and before ~= nil
    and before.step.identity == next_shown.step.identity
    and before.step.path == next_shown.step.path
    and vim.deep_equal(before.step.range, next_shown.step.range)
    and (before.resolved or {}).content == (next_shown.resolved or {}).content
  state.asked, shown = false, next_shown
  layout.open(M.close)
  view.draw(shown, keep_place, function(position)
    task.run(M.go, position)
  end)
  if asked then
    view.focus(shown)
    if state.trace.info.unread then
      daemon.try('trace.markRead', M.address(state.trace))
    end
  end
end

--- The session, which a command needs.
---@return debrief.Session
function M.session()
  if not session then
    task.refuse('no trace is open', ':Debrief lists the traces.')
  end
  return assert(session)
end

--- What is on screen, if anything.
---@return debrief.Shown?
function M.shown()
  return shown
end

--- Changes the session and shows the result, in a task.
---@param changes { position?: integer, mode?: debrief.Mode, view_kind?: debrief.ViewKind }
function M.show(changes)
  local state = M.session()
  state.awaited = not changes.position and state.awaited or nil
  state.moved = state.moved or (changes.position or state.position) ~= state.position
  state.position, state.mode = changes.position or state.position, changes.mode or state.mode
  state.view_kind, state.asked = changes.view_kind or 'step', true
  draw(state)
end

---@param position integer
function M.go(position)
  M.show({ position = position })
end

--- The position of a step that is given by its id, as `@N`, or by the number on its card.
---@param stops debrief.Step[]
---@param name string
---@return integer
function M.position_of(stops, name)
  local index = tonumber(name:match('^@(%d+)$'))
  for position, step in ipairs(stops) do
    if step.index == index or (not index and step.id == name) then
      return position
    end
  end
  local position = tonumber(name:match('^%d+$')) --[[@as integer]]
  if not stops[position] then
    task.refuse(('there is no step "%s"'):format(name), ':Debrief steps lists them.')
  end
  return position
end

--- Starts to play a trace, in a task.
---@param folder string
---@param name? string A name or path; by default the newest trace.
---@param step? string By default the first, or the present one of the open trace.
function M.open(folder, name, step)
  ---@type debrief.Trace
  local trace = daemon.call('trace.get', { workspace = folder, trace = name })
  local stops = M.stops_of(trace)
  if #stops == 0 then
    local problem = trace.problems[1]
    local why = problem and ('%s:%d: %s'):format(problem.file, problem.line, problem.message)
    task.refuse(('"%s" has no steps'):format(wording.line(trace.info.name)), why)
  end
  local is_open = session and file_of(session.trace) == file_of(trace)
  local present = session and is_open and M.find(stops, session.stops[session.position])
  session = {
    trace = trace,
    stops = stops,
    position = step and M.position_of(stops, step) or present or 1,
    mode = config.options.source_mode,
    view_kind = 'step',
    moved = false,
    asked = true,
  }
  draw(session)
end

--- Ends the session.
function M.close()
  session, shown, draw_count = nil, nil, draw_count + 1
  view.close()
end

--- Reads the trace again and redraws, in a task, without moving the cursor.
function M.refresh()
  if not session or daemon.is_lost() then
    return
  end
  session.stamp = nil
  if should_draw(session) then
    draw(session)
  end
end

daemon.on('reconnected', M.refresh)
daemon.on('changed', function(change)
  if
    session
    and change.workspace == session.trace.workspace
    and change.path == session.trace.info.path
  then
    M.refresh()
  end
end)

daemon.on('reviewed', function(change)
  if session and change.workspace == session.trace.workspace and change.part == 'threads' then
    M.refresh()
  end
end)
progress.on_change(function()
  if shown then
    view.draw_card_bar(shown)
  end
end)

local redraw = {
  group = vim.api.nvim_create_augroup('debrief.player', {}),
  desc = 'Keep the step on screen up to date',
  callback = function()
    task.run(M.refresh)
  end,
}
vim.api.nvim_create_autocmd(
  { 'BufWritePost', 'FileChangedShellPost', 'FocusGained', 'VimResized', 'CmdwinLeave' },
  redraw
)
-- `:edit` takes a buffer's marks away.
vim.api.nvim_create_autocmd(
  'BufReadCmd',
  vim.tbl_extend('error', redraw, { pattern = { 'debrief://*', 'debrief-*://*' } })
)

return M
