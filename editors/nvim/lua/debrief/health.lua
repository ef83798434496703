--- `:checkhealth debrief`.
local daemon = require('debrief.daemon')
local program = require('debrief.program')
local task = require('debrief.task')
local wording = require('debrief.wording')

local M = {}

--- How long the daemon may take to start and answer, in milliseconds.
local REPLY_TIMEOUT = 30000

--- The methods that the plugin calls.
local METHODS = {
  'comment',
  'comment.list',
  'diff',
  'pin',
  'rebind',
  'rebind.candidates',
  'resolve',
  'review.reply',
  'review.round',
  'review.send',
  'review.status',
  'subscribe',
  'trace.get',
  'trace.list',
  'trace.markRead',
  'trace.remove',
  'unpin',
}

---@param greeting { version: string, pid: integer, socket: string, capabilities: string[] }
local function check_daemon(greeting)
  vim.health.ok(
    ('debriefd %s, process %d, at %s'):format(greeting.version, greeting.pid, greeting.socket)
  )
  local lacking = vim.tbl_filter(function(method)
    return not vim.list_contains(greeting.capabilities, method)
  end, METHODS)
  if #lacking > 0 then
    vim.health.error('The daemon lacks ' .. table.concat(lacking, ', '), 'Upgrade Debrief.')
  end
end

---@param workspace { root: string, watching: string, warnings: debrief.Warning[] }
---@param traces integer
local function check_workspace(workspace, traces)
  vim.health.start('Workspace')
  local place = ('%s has %s'):format(workspace.root, wording.count(traces, 'trace'))
  if workspace.watching == 'no' then
    vim.health.warn(
      place .. ', and is not watched',
      'Run :Debrief there, so that new traces are captured.'
    )
  else
    vim.health.ok(('%s, and is watched by %s'):format(place, workspace.watching))
  end
  for _, warning in ipairs(workspace.warnings) do
    if wording.is_loud(warning) then
      vim.health.warn(warning.message, 'Run `debriefctl doctor`.')
    else
      vim.health.info(warning.message)
    end
  end
end

function M.check()
  vim.health.start('Programs')
  local path, absent = program.find()
  if absent then
    return vim.health.error(absent.cause, absent.hint)
  end
  vim.health.ok('debriefctl is ' .. path)
  local folder = vim.fn.getcwd()
  local answer = task.block(REPLY_TIMEOUT, function()
    local status, failure = daemon.try('status', { workspace = folder })
    return { status = status, failure = failure }
  end) or {
    failure = { cause = 'the daemon does not answer', hint = 'See `debriefctl daemon logs`.' },
  }
  if answer.failure then
    return vim.health.error(table.concat(task.explain(answer.failure), '\n'))
  end
  check_daemon(answer.status.daemon)
  check_workspace(answer.status.workspace, answer.status.traces)
end

return M
