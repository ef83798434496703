--- How traces and steps are put into words.
local M = {}

--- Text that must stay on one line.
---@param text string
---@return string
function M.line(text)
  return (text:gsub('[%z\1-\31\127]+', ' '))
end

--- The lines of a text, without a BOM or line endings.
---@param text string
---@return string[]
function M.lines(text)
  local bare = text:gsub('^\239\187\191', ''):gsub('\r\n', '\n'):gsub('\n$', '')
  return vim.split(bare, '\n', { plain = true })
end

--- `1 step`, `2 steps`.
---@param number integer
---@param noun string
---@return string
function M.count(number, noun)
  return ('%d %s%s'):format(number, noun, number == 1 and '' or 's')
end

---@param commit? string
---@return string
function M.short(commit)
  return (commit or ''):match('^%x*'):sub(1, 7)
end

---@param info debrief.TraceInfo
---@return string
local function trace_state(info)
  local words = ({ pinned = 'Pinned', partlyPinned = 'Partly pinned' })[info.state]
  return words and ('%s (%s)'):format(words, M.short(info.commit)) or 'Snapshot'
end

--- Whether a confidence must be shown loudly. So must one from a later release.
---@param confidence debrief.Confidence
---@return boolean
function M.is_doubtful(confidence)
  return confidence ~= 'exact' and confidence ~= 'inferred'
end

--- Whether a warning is more than a note. So is one whose level is from a later release.
---@param warning { level?: debrief.Level }
---@return boolean
function M.is_loud(warning)
  return warning.level ~= 'note'
end

---@param source string
---@param confidence debrief.Confidence
---@return string badge
---@return string group
local function qualified(source, confidence)
  if M.is_doubtful(confidence) then
    return ('%s, %s'):format(source, confidence:upper()), 'DebriefBadgeDoubt'
  end
  return confidence == 'inferred' and source .. ', inferred' or source, 'DebriefBadge'
end

--- Where the text of the step on screen is from, and how far it can be trusted.
---@param shown debrief.Shown
---@return string badge
---@return string group Its highlight group.
function M.badge(shown)
  local text = shown.resolved
  if shown.failure then
    return 'UNAVAILABLE', 'DebriefBadgeDoubt'
  elseif not text then
    return trace_state(shown.trace.info), 'DebriefBadge'
  elseif shown.editable then
    return 'Workspace', 'DebriefBadgeDoubt'
  elseif text.source == 'workspace' then
    return text.content == '' and 'NO TEXT' or 'Workspace, NO SNAPSHOT', 'DebriefBadgeDoubt'
  end
  local confidence = text.confidence
  if shown.diff and shown.step.type == 'showDiff' then
    local left = shown.diff.left.confidence
    confidence = (confidence == 'exact' or M.is_doubtful(left)) and left or confidence
  end
  return qualified(text.origin, confidence)
end

--- As `badge`, for one side of a diff.
---@param side debrief.DiffSide
---@return string badge
---@return string group
function M.side_badge(side)
  return qualified(side.exists and side.label or side.label .. ', no such file', side.confidence)
end

--- A trace in a picker.
---@param info debrief.TraceInfo
---@return string
function M.trace(info)
  local facts = { trace_state(info) }
  facts[#facts + 1] = info.suspect > 0 and info.suspect .. ' suspect' or nil
  facts[#facts + 1] = info.missing > 0 and info.missing .. ' missing' or nil
  facts[#facts + 1] = info.comments > 0 and M.count(info.comments, 'comment') or nil
  local mark = info.unread and '●' or ' '
  return M.line(('%s %s  %s  [%s]'):format(mark, info.name, info.title, table.concat(facts, ', ')))
end

--- How many changed lines are unread, and how many no step explains. Nothing, if there is no change.
---@param progress? debrief.ReviewProgress
---@return string
function M.remaining(progress)
  if not progress or progress.lines + progress.unreadLines == 0 then
    return ''
  end
  local unexplained = progress.lines - progress.explainedLines
  return ('%s, %s'):format(
    progress.unreadLines > 0 and M.count(progress.unreadLines, 'line') .. ' unread' or 'all read',
    unexplained > 0 and unexplained .. ' unexplained' or 'all explained'
  )
end

--- `src/a.rs:3-4`.
---@param path string
---@param range? debrief.Range
---@return string
function M.place(path, range)
  local lines = range and ':' .. range.startLine or ''
  if range and range.endLine ~= range.startLine then
    lines = lines .. '-' .. range.endLine
  end
  return M.line(path) .. lines
end

--- What a thread is on.
---@param thread debrief.Thread
---@return string
function M.subject(thread)
  local parts = {}
  parts[#parts + 1] = thread.name ~= '' and thread.name or nil
  parts[#parts + 1] = thread.name ~= '' and thread.title ~= '' and thread.title or nil
  parts[#parts + 1] = thread.code and M.place(thread.code.path, thread.code.range)
  return #parts > 0 and M.line(table.concat(parts, ' › ')) or 'The change'
end

--- A step in a list, as pieces of text with their highlight groups.
---@param step debrief.Step
---@return debrief.Line
function M.step(step)
  local group = step.type == 'sectionStart' and 'DebriefTitle' or nil
  local pieces = { { ('  '):rep(math.min(step.depth, 8)) .. M.line(step.label), group } }
  local function add(text, its_group)
    pieces[#pieces + 1] = { '  ' .. M.line(text), its_group }
  end
  local place = step.path and M.place(step.path, step.range)
  if place and place ~= step.label then
    add(place, 'DebriefQuiet')
  end
  if step.state and M.is_doubtful(step.state.confidence) then
    add(step.state.confidence:upper(), 'DebriefWarning')
  end
  for _, risk in ipairs(step.risks) do
    add(risk.category, 'DebriefRisk')
  end
  for _, thread in ipairs(step.threads) do
    if not thread.done then
      add(thread.state == 'answered' and 'answered' or 'comment', 'DebriefComment')
    end
  end
  if step.state and step.state.since then
    add(step.state.since.message, 'DebriefQuiet')
  end
  return pieces
end

--- A line without its colours.
---@param pieces debrief.Line
---@return string
function M.plain(pieces)
  return table.concat(vim.tbl_map(function(piece)
    return piece[1]
  end, pieces))
end

return M
