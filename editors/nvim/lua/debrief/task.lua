--- Coroutines, so that waiting for the daemon or the user never blocks the editor.
local M = {}

--- Shows a message. Its first line is prefixed with the plugin's name.
---@param lines string|string[]
---@param level? integer
function M.say(lines, level)
  local text = type(lines) == 'table' and table.concat(lines, '\n') or lines
  vim.notify('Debrief: ' .. text, level or vim.log.levels.INFO, { title = 'Debrief' })
end

--- An error as lines to show: its cause, the things concerned, and what to do.
---@param failure debrief.Error
---@return string[]
function M.explain(failure)
  local lines = { failure.cause }
  for _, detail in ipairs(failure.details or {}) do
    lines[#lines + 1] = '  ' .. detail:gsub('\n', '\n  ')
  end
  lines[#lines + 1] = failure.hint
  return lines
end

--- Ends the running task with a message.
---@param cause string
---@param hint? string
function M.refuse(cause, hint)
  error({ kind = 'refused', cause = cause, hint = hint })
end

--- Ends the running task with a failure to save some words, which are then not lost.
---@param failure debrief.Error
---@param text? string
function M.give_back(failure, text)
  local hints = { failure.hint }
  hints[#hints + 1] = text and 'You wrote: ' .. text
  error(vim.tbl_extend('force', failure, { hint = hints[1] and table.concat(hints, '\n') }))
end

---@param thread thread
---@param ... any
local function resume(thread, ...)
  local finished, failure = coroutine.resume(thread, ...)
  if not finished then
    local known = type(failure) == 'table'
    M.say(known and M.explain(failure) or debug.traceback(thread, failure), vim.log.levels.ERROR)
  end
end

--- Starts a task. A `debrief.Error` that it raises is shown to the user.
---@param work fun(...)
---@param ... any Its arguments.
function M.run(work, ...)
  resume(coroutine.create(work), ...)
end

--- Pauses the running task until `start` calls back, and returns what it called back with.
---@param start fun(done: fun(...))
---@return any ...
function M.await(start)
  local thread = assert(coroutine.running(), 'not in a task')
  local called = false
  start(vim.schedule_wrap(function(...)
    -- Some pickers call back again as they close.
    if not called then
      called = true
      resume(thread, ...)
    end
  end))
  return coroutine.yield()
end

--- Runs a task to its end, for callers that must return an answer.
---@generic T
---@param milliseconds integer
---@param work fun(): T
---@return T? result Nothing, if the time ran out.
function M.block(milliseconds, work)
  local finished, result = false, nil
  M.run(function()
    result = work()
    finished = true
  end)
  vim.wait(milliseconds, function()
    return finished
  end, 5)
  return result
end

--- Asks the user for a line of text.
---@param prompt string
---@param default? string
---@return string?
function M.input(prompt, default)
  return M.await(function(done)
    vim.ui.input({ prompt = prompt, default = default }, done)
  end)
end

--- Asks the user to pick an item.
---@generic T
---@param prompt string
---@param items T[]
---@param describe fun(item: T): string
---@return T?
function M.select(prompt, items, describe)
  return M.await(function(done)
    vim.ui.select(items, { prompt = prompt, format_item = describe, kind = 'debrief' }, done)
  end)
end

return M
