--- What the card, the overview, the threads and the question before a pin say.
local wording = require('debrief.wording')

local M = {}

local PIN_HEADINGS = {
  { action = 'follow', heading = 'Pinned where their lines are now' },
  { action = 'embed', heading = 'Written into the pin file' },
  { action = 'skip', heading = 'Left out' },
}

--- Adds text that may span lines.
---@param page debrief.Line[]
---@param text string
---@param group? string
local function add(page, text, group)
  for _, line in ipairs(wording.lines(text)) do
    page[#page + 1] = { { line, group } }
  end
end

--- Adds a narration, with its line pointers where they stood.
---@param page debrief.Line[]
---@param step debrief.Step
local function add_narration(page, step)
  local pieces, from = {}, 1
  local function copy(text)
    for position, part in ipairs(vim.split(text, '\r?\n')) do
      if position > 1 then
        page[#page + 1], pieces = pieces, {}
      end
      pieces[#pieces + 1] = { part }
    end
  end
  local starts = vim.str_utf_pos(step.text)
  for _, pointer in ipairs(step.pointers) do
    local at = starts[pointer.offset + 1] or #step.text + 1
    copy(step.text:sub(from, at - 1))
    local before = at > 1 and step.text:sub(at - 1, at - 1):match('%S') and ' ' or ''
    local after = step.text:sub(at, at):match('[^%s.,;:]') and ' ' or ''
    pieces[#pieces + 1] = { ('%s▶%d%s'):format(before, pointer.line, after), 'DebriefPointer' }
    from = at
  end
  copy(step.text:sub(from))
  page[#page + 1] = pieces
end

--- Adds a thread's messages, and after the last where it stands.
---@param page debrief.Line[]
---@param thread debrief.Thread
local function add_messages(page, thread)
  for position, message in ipairs(thread.messages) do
    local name = message.author == 'agent' and 'Agent' or position == 1 and 'Comment' or 'Reviewer'
    local lead = (position == 1 and '%s: ' or '  %s: '):format(name)
    for _, line in ipairs(wording.lines(message.text)) do
      page[#page + 1] =
        { { lead, 'DebriefComment' }, { line, thread.done and 'DebriefQuiet' or nil } }
      lead = (' '):rep(#lead)
    end
  end
  table.insert(page[#page], { ('  [%s]'):format(thread.state), 'DebriefQuiet' })
end

--- Adds the lines that a thread is about.
---@param page debrief.Line[]
---@param heading? string
---@param code debrief.Excerpt
local function add_code(page, heading, code)
  if heading then
    add(page, heading .. (#code.lines == 0 and ': no lines' or ''), 'DebriefQuiet')
  end
  for position, line in ipairs(code.lines) do
    local number = (code.range and code.range.startLine or 1) + position - 1
    page[#page + 1] =
      { { ('%6d │ '):format(number), 'DebriefQuiet' }, { wording.lines(line)[1] } }
  end
  for _, warning in ipairs(wording.is_doubtful(code.confidence) and code.warnings or {}) do
    add(page, '⚠ ' .. warning.message, 'DebriefWarning')
  end
end

--- The reasons to doubt what is on screen, each once.
---@param shown debrief.Shown
---@return { message: string, level?: debrief.Level }[]
function M.warnings(shown)
  local warnings, seen = {}, {}
  for _, origin in ipairs({ shown.resolved or {}, shown.diff or {} }) do
    for _, warning in ipairs(origin.warnings or {}) do
      if not seen[warning.message] then
        warnings[#warnings + 1], seen[warning.message] = warning, true
      end
    end
  end
  if shown.editable and #warnings == 0 then
    warnings[1] = {
      message = 'You are viewing the workspace version; highlights may not match if it changed.',
    }
  end
  warnings[#warnings + 1] = shown.failure and { message = shown.failure.cause }
  return warnings
end

--- The message of the first that is more than a note, for a bar.
---@param shown debrief.Shown
---@return string?
function M.first_warning(shown)
  return vim.tbl_get(vim.tbl_filter(wording.is_loud, M.warnings(shown)), 1, 'message')
end

--- What the reader may like to know of a step that is not in doubt.
---@param shown debrief.Shown
---@return string?
local function closing_note(shown)
  local text = shown.resolved
  if shown.diff then
    local left, right = shown.diff.left, shown.diff.right
    local is_known = left.confidence ~= 'missing' and right.confidence ~= 'missing'
    local is_explained = vim.iter(shown.diff.warnings):any(function(warning)
      return warning.code == 'line-endings' or warning.code == 'final-newline'
    end)
    return is_known
        and #shown.diff.hunks == 0
        and not is_explained
        and 'The two sides are the same.'
      or nil
  elseif not shown.is_first or text and (text.partial or text.since) then
    return nil
  elseif text and text.source == 'git' then
    return ('Replaying from git commit %s (shareable/reproducible).'):format(
      wording.short(text.commit)
    )
  elseif text or shown.trace.info.state == 'snapshot' then
    return 'This trace uses a snapshot so highlights stay accurate even if files change.'
  end
end

--- A step's words. Warnings come before the narration, which may run off the window; notes after.
---@param shown debrief.Shown
---@return debrief.Line[]
function M.card(shown)
  local step, page = shown.step, {}
  local is_loud = select(2, wording.badge(shown)) ~= 'DebriefBadge'
  add(page, wording.line(step.label), 'DebriefTitle')
  local notes, said = {}, {}
  for _, warning in ipairs(vim.list_extend(M.warnings(shown), shown.trace.info.warnings)) do
    said[warning.message] = true
    if wording.is_loud(warning) then
      add(page, '⚠ ' .. warning.message, 'DebriefWarning')
    else
      notes[#notes + 1] = warning.message
    end
  end
  if #shown.trace.problems > 0 then
    local lines = wording.count(#shown.trace.problems, 'line')
    add(
      page,
      ('⚠ %s of this trace could not be read. See :Debrief overview'):format(lines),
      'DebriefWarning'
    )
  end
  if step.text ~= '' then
    add_narration(page, step)
  end
  for _, risk in ipairs(step.risks) do
    add(page, ('Risk (%s): %s'):format(risk.category, risk.label), 'DebriefRisk')
  end
  for _, thread in ipairs(step.threads) do
    add_messages(page, thread)
    if thread.now and not thread.done then
      add_code(page, 'The code now', thread.now)
    end
  end
  local since = shown.resolved and shown.resolved.since
  notes[#notes + 1] = since and not said[since.message] and since.message or nil
  notes[#notes + 1] = not is_loud and closing_note(shown) or nil
  for _, note in ipairs(notes) do
    add(page, note, 'DebriefQuiet')
  end
  return page
end

--- The whole trace: its steps in their sections, its faults and its summary.
---@param shown debrief.Shown
---@return debrief.Line[] page
---@return table<integer, integer> positions Of the step on each row.
function M.overview(shown)
  local page, positions, next_stop = {}, {}, 1
  for _, problem in ipairs(shown.trace.problems) do
    add(
      page,
      ('⚠ %s:%d: %s'):format(problem.file, problem.line, problem.message),
      'DebriefWarning'
    )
  end
  for _, step in ipairs(shown.trace.steps) do
    local is_stop = shown.stops[next_stop] == step
    if is_stop or step.type ~= 'sectionEnd' then
      local number = ('%3s  '):format(is_stop and next_stop or '')
      page[#page + 1] = vim.list_extend({ { number, 'DebriefQuiet' } }, wording.step(step))
      positions[#page] = math.min(next_stop, #shown.stops)
      next_stop = next_stop + (is_stop and 1 or 0)
    end
  end
  if shown.trace.summary then
    add(page, '\n' .. shown.trace.summary)
  end
  return page, positions
end

--- Every thread, those that are done last, under what became of the last round.
---@param list { comments: debrief.Thread[], warnings: debrief.Warning[] }
---@param round? debrief.Round
---@return debrief.Line[] page
---@return table<integer, debrief.Thread> threads The one that each row is a part of.
function M.threads(list, round)
  local page, threads = {}, {}
  local has_round = round and (round.state or round.drafts > 0)
  add(
    page,
    has_round and assert(round).summary or wording.count(#list.comments, 'thread'),
    'DebriefQuiet'
  )
  for _, warning in ipairs(list.warnings) do
    add(page, '⚠ ' .. warning.message, 'DebriefWarning')
  end
  for _, done in ipairs({ false, true }) do
    for _, thread in ipairs(list.comments) do
      if thread.done == done then
        add(page, '')
        local first = #page + 1
        add(page, wording.subject(thread), done and 'DebriefQuiet' or 'DebriefTitle')
        if thread.code then
          add_code(page, thread.now and 'Then', thread.code)
        end
        if thread.now then
          add_code(page, 'Now', thread.now)
        end
        add_messages(page, thread)
        for row = first, #page do
          threads[row] = thread
        end
      end
    end
  end
  return page, threads
end

--- What a pin would do, with all the text that it would publish.
---@param preview debrief.PinPreview
---@return debrief.Line[]
function M.pin(preview)
  local page = {}
  add(page, ('Pin "%s" to %s'):format(preview.name, wording.short(preview.commit)), 'DebriefTitle')
  if preview.matching > 0 then
    add(page, ('The commit has %s in place.'):format(wording.count(preview.matching, 'step')))
  end
  for _, group in ipairs(PIN_HEADINGS) do
    local steps = vim.tbl_filter(function(step)
      return step.action == group.action
    end, preview.steps)
    if #steps > 0 then
      add(page, '\n' .. group.heading, 'DebriefTitle')
    end
    for _, step in ipairs(steps) do
      add(page, ('%s (%s): %s'):format(step.label, step.id, step.message))
      for _, line in ipairs(step.published) do
        page[#page + 1] = { { ('%6d │ '):format(line.line), 'DebriefQuiet' }, { line.text } }
      end
    end
  end
  if #preview.uncommitted > 0 then
    add(page, '\nNot committed, and needed by no step', 'DebriefTitle')
    add(page, table.concat(preview.uncommitted, '\n'))
  end
  add(page, '\n' .. preview.question, 'DebriefTitle')
  return page
end

--- The sections around a step, outermost first, after the trace's name.
---@param shown debrief.Shown
---@return string
function M.breadcrumb(shown)
  local names, index = { shown.trace.info.name }, shown.step.index
  for _, section in ipairs(shown.trace.sections) do
    if section.start < index and index < (section['end'] or math.huge) then
      names[#names + 1] = section.title
    end
  end
  return table.concat(names, ' › ')
end

return M
