--- Draws a step.
local buffers = require('debrief.buffers')
local colours = require('debrief.colours')
local config = require('debrief.config')
local layout = require('debrief.layout')
local pages = require('debrief.pages')
local progress = require('debrief.progress')
local wording = require('debrief.wording')

local M = {}

local namespace = vim.api.nvim_create_namespace('debrief')

--- How each of this module's bars over code begins.
local BADGE = '%#DebriefBadge'
--- The card's least height in rows, and the most of the screen's height that it takes.
local CARD_MIN_ROWS, CARD_MAX_SHARE = 5, 0.4
--- Lines of context kept above a highlight that fills its window.
local CONTEXT = 3

--- The buffers that hold a highlight.
---@type integer[]
local marked = {}
--- The buffer that was last put in the code's window.
local drawn ---@type integer?
local card_buffer ---@type integer?

--- Text for a bar, in which `%` would start an expression.
---@param text string
---@return string
local function literal(text)
  return (vim.fn.strcharpart(wording.line(text), 0, 200):gsub('%%', '%%%%'))
end

--- Puts a bar over every window that shows a buffer, since its highlight shows in them all.
---@param buffer integer
---@param badge string
---@param group string
---@param place string
---@param warning? string
local function label(buffer, badge, group, place, warning)
  local bar = ('%%#%s# %s %%* %s'):format(group, literal(badge), literal(place))
  -- What does not fit is cut from the end, so that the badge always shows.
  bar = bar .. (warning and '  %#DebriefWarning#' .. literal(warning) or '') .. '%<'
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    layout.set(window, { winbar = bar })
  end
end

--- Takes away the last step's highlight and bars.
local function clear()
  for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_valid, marked)) do
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
  marked = {}
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.startswith(vim.wo[window].winbar, BADGE) then
      layout.set(window, { winbar = '' })
    end
  end
end

--- Marks those lines of a range that the buffer has. None stands in for one past its end.
---@param buffer integer
---@param range debrief.Range
---@param mark vim.api.keyset.set_extmark
local function mark_lines(buffer, range, mark)
  local last = math.min(range.endLine, vim.api.nvim_buf_line_count(buffer))
  if range.startLine >= 1 and range.startLine <= last then
    marked[#marked + 1] = buffer
    vim.api.nvim_buf_set_extmark(
      buffer,
      namespace,
      range.startLine - 1,
      0,
      vim.tbl_extend('keep', mark, { end_row = last - 1 })
    )
  end
end

--- Scrolls a window to a range: centred if it fits, else from its start.
---@param window integer
---@param range? debrief.Range
local function reveal(window, range)
  vim.api.nvim_win_call(window, function()
    local count = vim.api.nvim_buf_line_count(0)
    local first = range and math.max(1, math.min(range.startLine, count)) or 1
    local last = range and math.max(first, math.min(range.endLine, count)) or 1
    -- On a diff's other side, what opens is the fold across from the cursor, whatever the range.
    vim.fn.cursor(first, 1)
    vim.cmd(('silent! %d,%dfoldopen!'):format(first, last))
    local spare = vim.fn.winheight(0) - (last - first + 1)
    local above = math.max(math.floor(spare / 2), math.min(CONTEXT, math.abs(spare)))
    vim.fn.winrestview({ lnum = first, col = 0, leftcol = 0, topline = math.max(1, first - above) })
  end)
end

--- Highlights a step's lines. In a diff, whose own colours matter, it has only the signs.
---@param buffer integer
---@param shown debrief.Shown
---@return debrief.Range?
local function highlight(buffer, shown)
  local text = assert(shown.resolved)
  local doubt = select(2, wording.badge(shown)) == 'DebriefBadge' and '' or 'Doubt'
  if text.content == '' then
    return nil
  end
  if text.range then
    mark_lines(buffer, text.range, {
      line_hl_group = not shown.diff and 'DebriefHighlight' .. doubt or nil,
      sign_text = '▌',
      sign_hl_group = 'DebriefSign' .. doubt,
      priority = 100,
    })
  end
  for _, pointer in ipairs(shown.step.pointers) do
    local line = { startLine = pointer.line, endLine = pointer.line }
    mark_lines(
      buffer,
      line,
      { sign_text = '▶', sign_hl_group = 'DebriefPointer', priority = 101 }
    )
  end
  return text.range
end

--- Each way of filling the code's window gives the window and the lines to bring into view.
---@alias debrief.DrawFunction fun(shown: debrief.Shown, go: fun(position: integer)): integer, debrief.Range?

---@type debrief.DrawFunction
local function draw_source(shown)
  local text, root = assert(shown.resolved), shown.trace.workspace
  local buffer = shown.editable and buffers.file(root .. '/' .. text.path)
    or buffers.source(text, root)
  local window = layout.show('code', buffer)
  if not shown.editable then
    layout.set(window, { number = true, signcolumn = 'yes' })
  end
  local badge, group = wording.badge(shown)
  local warning = group ~= 'DebriefBadge' and pages.first_warning(shown) or nil
  label(buffer, badge, group, wording.place(text.path, text.range), warning)
  return window, highlight(buffer, shown)
end

---@type debrief.DrawFunction
local function draw_diff(shown)
  local diff, root = assert(shown.diff), shown.trace.workspace
  local code = layout.show('code', buffers.source(diff.right, root))
  local old = layout.show('old', buffers.source(diff.left, root, ' (old)'))
  for window, side in pairs({ [old] = diff.left, [code] = diff.right }) do
    layout.set(window, { number = true, signcolumn = 'yes' })
    if not vim.wo[window].diff then
      layout.run(window, 'diffthis')
    end
    local badge, group = wording.side_badge(side)
    label(vim.api.nvim_win_get_buf(window), badge, group, side.path)
  end
  -- A diff step is about its new side. Any other step's own text is the old side.
  local own = shown.step.type == 'showDiff' and code or old
  local range = highlight(vim.api.nvim_win_get_buf(own), shown)
  local hunk = diff.hunks[1]
  local start = hunk and (own == code and hunk.rightStart or hunk.leftStart)
  return own, range or start and { startLine = start, endLine = start }
end

---@type debrief.DrawFunction
local function draw_overview(shown, go)
  local page, positions = pages.overview(shown)
  local buffer = buffers.page('overview', page)
  local window = layout.show('code', buffer)
  layout.set(window, layout.PAGE_OPTIONS)
  local badge, group = wording.badge(shown)
  label(buffer, badge, group, shown.trace.info.path, pages.first_warning(shown))
  vim.keymap.set('n', '<CR>', function()
    local position = positions[vim.fn.line('.')]
    if position then
      go(position)
    end
  end, { buffer = buffer, desc = 'Debrief step' })
  local row = 1
  for candidate, position in pairs(positions) do
    row = position == shown.position and math.max(row, candidate) or row
  end
  local range = { startLine = row, endLine = row }
  mark_lines(buffer, range, { sign_text = '▶', sign_hl_group = 'DebriefPointer' })
  return window, range
end

--- The keys, as many as fit in `width` columns.
---@param step debrief.Step
---@param width integer
---@return string
local function key_hints(step, width)
  local hints = ''
  for _, command in ipairs({
    'next',
    'prev',
    'close',
    #step.threads > 0 and 'reply' or 'comment',
    'review',
    'diff',
    'overview',
    'toggle',
    'steps',
    'threads',
    'pin',
  }) do
    local key = config.keys(command)[1]
    local longer = key and ('%s  %s %s'):format(hints, key, command) or hints
    if #longer >= width then
      break
    end
    hints = longer
  end
  return hints
end

--- Draws the bar over the card: the reader's place, what is left to review, and the keys.
---@param shown debrief.Shown
function M.draw_card_bar(shown)
  local window = layout.window('card')
  if not window or vim.api.nvim_win_get_buf(window) ~= card_buffer then
    return
  end
  local left = wording.remaining(progress.of(shown.trace.workspace))
  local heading = (' %d/%d  %s%s'):format(
    shown.position,
    #shown.stops,
    wording.line(pages.breadcrumb(shown)),
    left == '' and '' or '  · ' .. left
  )
  local width = vim.api.nvim_win_get_width(window) - vim.fn.strdisplaywidth(heading)
  layout.set(window, {
    winbar = ('%s%%<%%=%%#DebriefQuiet#%s '):format(
      literal(heading),
      literal(key_hints(shown.step, width))
    ),
  })
end

---@param shown debrief.Shown
---@param keep_place boolean
---@return integer window
local function draw_card(shown, keep_place)
  local was_open = layout.window('card') ~= nil
  card_buffer = buffers.page('card', pages.card(shown))
  local window = layout.show('card', card_buffer)
  layout.set(window, layout.PAGE_OPTIONS)
  layout.set(window, { winfixheight = true, breakindent = true })
  M.draw_card_bar(shown)
  local wanted = vim.api.nvim_win_text_height(window, {}).all + 1
  local least = keep_place and was_open and vim.api.nvim_win_get_height(window) or CARD_MIN_ROWS
  local most = math.floor(vim.o.lines * CARD_MAX_SHARE)
  vim.api.nvim_win_set_height(window, math.max(least, math.min(wanted, most)))
  return window
end

--- Draws a step in the open layout.
---@param shown debrief.Shown
---@param keep_place boolean Leave the cursor and the scroll position where the reader has them.
---@param go fun(position: integer) Goes to a step that is chosen in the overview.
function M.draw(shown, keep_place, go)
  colours.define()
  clear()
  if not (keep_place and shown.diff) then
    layout.end_diff()
  end
  local draw_code = shown.diff and draw_diff or shown.resolved and draw_source or draw_overview
  local window, range = draw_code(shown, go)
  local card = draw_card(shown, keep_place)
  drawn = vim.api.nvim_win_get_buf(assert(layout.window('code')))
  vim.t[vim.api.nvim_win_get_tabpage(window)].debrief_workspace = shown.trace.workspace
  if not keep_place then
    reveal(card)
    reveal(window, range)
    if shown.diff then
      layout.run(window, 'syncbind')
    end
  end
  vim.cmd.redrawstatus({ bang = true })
end

--- Whether the code's window still shows what was last drawn.
---@return boolean
function M.is_showing()
  local window = layout.window('code')
  return window ~= nil and vim.api.nvim_win_get_buf(window) == drawn
end

--- Moves the cursor to where the plugin's keys work, which is not in a working file.
---@param shown debrief.Shown
function M.focus(shown)
  local is_on_card = vim.api.nvim_get_current_win() == layout.window('card')
  local own = shown.diff and shown.step.type ~= 'showDiff' and 'old' or 'code'
  vim.api.nvim_set_current_win(
    assert(layout.window((shown.editable or is_on_card) and 'card' or own))
  )
end

--- Takes everything off the screen.
function M.close()
  clear()
  layout.close()
  vim.cmd.redrawstatus({ bang = true })
end

return M
