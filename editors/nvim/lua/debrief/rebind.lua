--- Asking which text a step means, and recording the answer.
local daemon = require('debrief.daemon')
local player = require('debrief.player')
local task = require('debrief.task')
local wording = require('debrief.wording')

local M = {}

---@alias debrief.RebindChoice { label: string, request: table }

---@param step debrief.Step
---@return boolean
local function has_moved(step)
  return vim.tbl_get(step, 'state', 'since', 'code') == 'lines-moved'
end

---@param shown debrief.Shown
---@return debrief.RebindChoice[]
local function follow_choices(shown)
  local choices, follow = {}, { to = '', follow = true }
  if has_moved(shown.step) then
    choices[#choices + 1] = {
      label = "Follow this step's lines: " .. shown.step.state.since.message,
      request = player.address(shown.trace, shown.step, follow),
    }
  end
  if #vim.tbl_filter(has_moved, shown.stops) > #choices then
    choices[#choices + 1] = {
      label = 'Follow every step whose lines have moved',
      request = player.address(shown.trace, nil, follow),
    }
  end
  return choices
end

---@param shown debrief.Shown
---@return debrief.RebindChoice[]
local function candidate_choices(shown)
  ---@type debrief.StepCandidates?
  local found = daemon.call('rebind.candidates', player.address(shown.trace, shown.step)).steps[1]
  local choices = {}
  for _, candidate in ipairs(found and found.candidates or {}) do
    local lines = vim.tbl_map(vim.trim, vim.list_slice(candidate.lines, 1, 3))
    choices[#choices + 1] = {
      label = ('%s (%s): %s'):format(
        candidate.label,
        wording.place(assert(found).path, candidate.range),
        vim.fn.strcharpart(wording.line(table.concat(lines, ' ⏎ ')), 0, 120)
      ),
      request = player.address(shown.trace, shown.step, { to = candidate.to }),
    }
  end
  return choices
end

---@param rebound debrief.Rebound
local function report_following(rebound)
  local lines, level = { ('followed %s.'):format(wording.count(#rebound.steps, 'step')) }, nil
  if #rebound.remaining > 0 then
    local ids = vim.tbl_map(function(step)
      return step.id
    end, rebound.remaining)
    lines[#lines + 1] = 'Not followed: ' .. table.concat(ids, ', ')
  end
  for _, step in ipairs(rebound.steps) do
    for _, warning in ipairs(step.warnings) do
      lines[#lines + 1] = not vim.list_contains(lines, warning.message) and warning.message or nil
      level = wording.is_loud(warning) and vim.log.levels.WARN or level
    end
  end
  task.say(lines, level)
end

--- Rebinds the step on screen, in a task.
---@param shown debrief.Shown
function M.run(shown)
  local choices = vim.list_extend(follow_choices(shown), candidate_choices(shown))
  if #choices == 0 then
    task.refuse('there is no text that this step could be bound to')
  end
  local chosen = task.select('Which text did the author mean?', choices, function(choice)
    return wording.line(choice.label)
  end)
  if chosen then
    local rebound = daemon.call('rebind', chosen.request)
    player.refresh()
    if chosen.request.follow then
      report_following(rebound)
    end
  end
end

return M
