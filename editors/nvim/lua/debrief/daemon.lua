--- The daemon: started when needed, and found again after it goes.
local Connection = require('debrief.rpc')
local program = require('debrief.program')
local task = require('debrief.task')

local M = {}

--- The least and most milliseconds between tries to reach a daemon that has gone.
local SHORTEST_PAUSE, LONGEST_PAUSE = 250, 30000
--- The first to have reviews.
local OLDEST_DAEMON = '0.2.0'

local connection ---@type debrief.Connection?
local socket ---@type string? Known once there has been a connection.
local queue ---@type fun(failure?: debrief.Error)[]? The tasks that wait for a connection.
local pause, connected_at = SHORTEST_PAUSE, 0
local timer = assert(vim.uv.new_timer())

--- A trace has changed, or a review has, or a connection has replaced a lost one.
---@alias debrief.Event 'changed'|'reviewed'|'reconnected'

---@type table<debrief.Event, function[]>
local listeners = { changed = {}, reviewed = {}, reconnected = {} }

--- Has `listener` run as a task at each such event.
---@param event debrief.Event
---@param listener fun(change: debrief.TraceChanged|debrief.ReviewChanged)
function M.on(event, listener)
  table.insert(listeners[event], listener)
end

---@param event debrief.Event
---@param change? debrief.TraceChanged|debrief.ReviewChanged
local function emit(event, change)
  for _, listener in ipairs(listeners[event]) do
    task.run(listener, change)
  end
end

local connect ---@type fun(): debrief.Error?

--- A daemon that is told to stop removes its socket, and must stay stopped. A socket that is
--- there was left by a crash or made by a successor, and `daemon start` suits both.
local function poll_for_socket()
  local poll = vim.schedule_wrap(function()
    if socket and vim.uv.fs_stat(socket) and not connection then
      timer:stop()
      pause = math.min(pause * 2, LONGEST_PAUSE)
      task.run(function()
        if connect() then
          poll_for_socket()
        end
      end)
    end
  end)
  timer:start(pause, SHORTEST_PAUSE * 4, poll)
end

---@type debrief.Listener
local listener = {
  notified = function(method, params)
    if method == 'trace.changed' then
      emit('changed', params)
    elseif method == 'review.changed' then
      emit('reviewed', params)
    end
  end,
  closed = function()
    connection = nil
    if vim.uv.now() - connected_at > LONGEST_PAUSE then
      pause = SHORTEST_PAUSE
    end
    poll_for_socket()
    vim.cmd.redrawstatus({ bang = true })
  end,
}

function connect()
  if connection then
    return nil
  elseif queue then
    return task.await(function(done)
      table.insert(queue, done)
    end)
  end
  queue = {}
  local started, failure = program.json({ 'daemon', 'start' })
  if started and vim.version.lt(started.version, OLDEST_DAEMON) then
    local cause = 'version %s is installed, and this plugin needs %s or later'
    cause = cause:format(started.version, OLDEST_DAEMON)
    failure = { kind = 'unavailable', cause = cause, hint = 'Upgrade Debrief.' }
  elseif started then
    connection, failure = Connection.open(started.socket, listener)
  end
  for _, done in ipairs(queue) do
    done(failure)
  end
  queue = nil
  if started and connection then
    local was_lost = socket ~= nil
    socket, connected_at = started.socket, vim.uv.now()
    timer:stop()
    if was_lost then
      emit('reconnected')
    end
  end
  return failure
end

--- Whether there was a daemon, and now is none.
---@return boolean
function M.is_lost()
  return socket ~= nil and connection == nil
end

--- Calls a method, in a task, starting the daemon if need be.
---@param method string
---@param params table
---@return any result
---@return debrief.Error? failure
function M.try(method, params)
  local failure = connect()
  if not connection then
    return nil, failure or { kind = 'unavailable', cause = 'the daemon stopped as it started' }
  end
  return connection:call(method, params)
end

--- As `try`, but a failure ends the task.
---@param method string
---@param params table
---@return any result
function M.call(method, params)
  local result, failure = M.try(method, params)
  if failure then
    error(failure)
  end
  return result
end

return M
