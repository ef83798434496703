--- The page of every thread in a workspace, and answering one.
local buffers = require('debrief.buffers')
local config = require('debrief.config')
local daemon = require('debrief.daemon')
local layout = require('debrief.layout')
local pages = require('debrief.pages')
local progress = require('debrief.progress')
local task = require('debrief.task')
local wording = require('debrief.wording')

local M = {}

--- The commands that have a key on the page.
local KEYS = { 'reply', 'done', 'send', 'review', 'close' }

---@class debrief.ThreadsPage
---@field root string
---@field buffer? integer
---@field rows table<integer, debrief.Thread> The thread that each row is a part of.
---@field came_from integer

local page ---@type debrief.ThreadsPage?
--- Counts requests to draw, so that a slow answer never covers a later one.
local draw_count = 0

---@return boolean
local function is_open()
  return page ~= nil and page.buffer ~= nil and vim.api.nvim_buf_is_loaded(page.buffer)
end

--- Whether the cursor is on the page.
---@return boolean
function M.is_current()
  return page ~= nil and page.buffer == vim.api.nvim_get_current_buf()
end

local function draw_bar()
  if not (page and is_open()) then
    return
  end
  local hints = vim.tbl_map(function(command)
    local key = config.keys(command)[1]
    return key and ('  %s %s'):format(key:gsub('%%', '%%%%'), command) or ''
  end, KEYS)
  local left = wording.remaining(progress.of(page.root))
  local bar = ('%%#DebriefTitle# Threads%%*  %s%%<%%=%%#DebriefQuiet#%s '):format(
    left,
    table.concat(hints)
  )
  for _, window in ipairs(vim.fn.win_findbuf(page.buffer)) do
    layout.set(window, { winbar = bar })
  end
end

--- Keeps a window's cursor on its thread, wherever that has gone on the page.
---@param window integer
---@param before table<integer, debrief.Thread>
---@param after table<integer, debrief.Thread>
---@return integer row
local function same_row(window, before, after)
  local row = vim.api.nvim_win_get_cursor(window)[1]
  ---@param rows table<integer, debrief.Thread>
  ---@return number first
  ---@return number last
  local function span(rows)
    local first, last = math.huge, 0
    for at, thread in pairs(rows) do
      if before[row] and thread.thread == before[row].thread then
        first, last = math.min(first, at), math.max(last, at)
      end
    end
    return first, last
  end
  local first, last = span(after)
  return last == 0 and row or math.floor(math.min(first + row - span(before), last))
end

--- Fills the page, in a task.
---@param own debrief.ThreadsPage
local function draw(own)
  draw_count = draw_count + 1
  local own_draw = draw_count
  local list = daemon.call('comment.list', { workspace = own.root, all = true })
  local round = daemon.try('review.round', { workspace = own.root })
  if own.buffer and (own_draw ~= draw_count or page ~= own or not is_open()) then
    return
  end
  local lines, rows = pages.threads(list, round)
  local cursors = {}
  for _, window in ipairs(own.buffer and vim.fn.win_findbuf(own.buffer) or {}) do
    cursors[window] = math.min(same_row(window, own.rows, rows), #lines)
  end
  own.buffer, own.rows = buffers.page('threads', lines, KEYS), rows
  for window, row in pairs(cursors) do
    vim.api.nvim_win_set_cursor(window, { row, vim.api.nvim_win_get_cursor(window)[2] })
  end
  draw_bar()
end

--- Shows the page, in a task.
---@param root string
function M.open(root)
  local own = { root = root, rows = {}, came_from = vim.api.nvim_get_current_win() }
  if page and M.is_current() then
    own.came_from = page.came_from
  end
  draw(own)
  page = own
  local window = vim.fn.win_findbuf(own.buffer)[1]
  if window then
    vim.api.nvim_set_current_win(window)
  else
    vim.cmd('tab sbuffer ' .. own.buffer)
    layout.set(0, layout.PAGE_OPTIONS)
    layout.set(0, { breakindent = true })
  end
  vim.t.debrief_workspace = root
  draw_bar()
end

function M.close()
  local closed = assert(page)
  page = nil
  vim.api.nvim_buf_delete(closed.buffer, { force = true })
  if vim.api.nvim_win_is_valid(closed.came_from) then
    vim.api.nvim_set_current_win(closed.came_from)
  end
end

--- The thread that the reader means: the one under the cursor, or one on the step on screen.
---@param shown? debrief.Shown
---@return string root
---@return debrief.Thread? thread Nothing, if the reader would not choose.
function M.meant(shown)
  if page and M.is_current() then
    return page.root, page.rows[vim.fn.line('.')] or task.refuse('the cursor is on no thread')
  end
  if not shown or #shown.step.threads == 0 then
    task.refuse('there is no thread here', ':Debrief threads lists them all.')
  end
  local threads = assert(shown).step.threads
  local open = vim.tbl_filter(function(thread)
    return not thread.done
  end, threads)
  threads = #open > 0 and open or threads
  local thread = #threads == 1 and threads[1]
    or task.select('Threads', threads, function(each)
      return wording.line(each.messages[1].text)
    end)
  return assert(shown).trace.workspace, thread
end

--- Adds to a thread as the reviewer, in a task.
---@param root string
---@param thread debrief.Thread
---@param message { text?: string, done?: boolean }
---@return debrief.Thread
local function add(root, thread, message)
  local request = { workspace = root, thread = thread.thread, author = 'reviewer' }
  local saved, failure = daemon.try('review.reply', vim.tbl_extend('error', request, message))
  if failure then
    task.give_back(failure, message.text)
  end
  return saved
end

---@param root string
---@param thread debrief.Thread
---@param text? string By default the reader is asked.
function M.reply(root, thread, text)
  text = text or task.input('Reply: ')
  if text and text ~= '' then
    local is_draft = add(root, thread, { text = text }).state == 'draft'
    task.say('the reply is saved.' .. (is_draft and ' :Debrief send hands it to the agent.' or ''))
  end
end

--- Marks a thread as done.
---@param root string
---@param thread debrief.Thread
---@param text? string A last message.
function M.finish(root, thread, text)
  add(root, thread, { text = text, done = true })
  task.say('the thread is done.')
end

--- Hands the draft comments to the agent, in a task.
---@param root string
function M.send(root)
  if daemon.call('review.round', { workspace = root }).drafts == 0 then
    task.say('no comment is waiting to be sent.')
  else
    task.say(daemon.call('review.send', { workspace = root }).summary)
  end
end

local function refresh()
  if page and is_open() and not daemon.is_lost() then
    draw(page)
  end
end

for _, event in ipairs({ 'changed', 'reviewed', 'reconnected' }) do
  daemon.on(event, refresh)
end
progress.on_change(draw_bar)
vim.api.nvim_create_autocmd({ 'BufWritePost', 'FileChangedShellPost', 'FocusGained' }, {
  group = vim.api.nvim_create_augroup('debrief.threads', {}),
  desc = 'Keep the code in threads up to date',
  callback = function()
    task.run(refresh)
  end,
})

return M
