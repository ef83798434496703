-- A headless Neovim with the plugin, driven by keys and read off its screen.
local check = require('luassert')

-- How long any awaited event may take on a loaded machine, in milliseconds.
local DEADLINE = tonumber(vim.env.DEBRIEF_TEST_DEADLINE) or 60000

-- Stands in for the plugins that show notices and pickers.
local HOOKS = [[
  vim.o.lines, vim.o.columns = 40, 180
  _G.notices, _G.loud_notices = {}, {}
  vim.notify = function(text, level)
    table.insert(_G.notices, text)
    if level > vim.log.levels.INFO then table.insert(_G.loud_notices, text) end
  end
  vim.ui.select = function(items, options, choose)
    _G.picker = { labels = vim.tbl_map(options.format_item, items), items = items, choose = choose }
  end
  vim.ui.input = function(options, answer) _G.question = { default = options.default, answer = answer } end
]]

-- The rows of each window of the tab page, with the attribute of each row's last cell.
local READ_SCREEN = [[
  vim.cmd('redraw')
  return vim.tbl_map(function(window)
    local info, rows = vim.fn.getwininfo(window)[1], {}
    for row = info.winrow, info.winrow + info.winbar + info.height - 1 do
      local cells, last = {}, info.wincol + info.width - 1
      for column = info.wincol, last do
        cells[#cells + 1] = vim.fn.screenstring(row, column)
      end
      rows[#rows + 1] = {
        text = table.concat(cells):gsub('%s+$', ''),
        code = table.concat(cells, '', info.textoff + 1):gsub('%s+$', ''),
        attribute = vim.fn.screenattr(row, last),
      }
    end
    return rows
  end, vim.api.nvim_tabpage_list_wins(0))
]]

local Editor = {}
Editor.__index = Editor

function Editor.start(dir, env, init)
  local command = { vim.v.progpath, '--embed', '--headless', '-n', '-i', 'NONE', '-u', init }
  local plugin = ('lua vim.opt.runtimepath:prepend(%q)'):format(vim.fn.getcwd())
  vim.list_extend(command, { '--cmd', plugin, '--cmd', 'lua ' .. HOOKS:gsub('\n', ' ') })
  local job = vim.fn.jobstart(command, { rpc = true, cwd = dir, env = env, clear_env = true })
  local self = setmetatable({ job = job }, Editor)
  self:becomes(1, function()
    return self:eval('vim.v.vim_did_enter')
  end)
  return self
end

-- Also fails the test if the plugin raised a Lua error at any time.
function Editor:close()
  local said = self:notices() .. self:eval('vim.fn.execute("messages")')
  vim.fn.jobstop(self.job)
  vim.fn.jobwait({ self.job })
  assert(not said:find('stack traceback'), said)
end

function Editor:lua(code, ...)
  return vim.rpcrequest(self.job, 'nvim_exec_lua', code, { ... })
end

function Editor:eval(expression, ...)
  return self:lua('return ' .. expression, ...)
end

function Editor:command(command)
  vim.rpcrequest(self.job, 'nvim_command', command)
end

function Editor:press(keys)
  self:lua('vim.api.nvim_feedkeys(vim.keycode(...), "mtx", false)', keys)
end

function Editor:notices()
  return self:eval('table.concat(_G.notices, "\\n")')
end

function Editor:statusline()
  return self:eval('require("debrief").statusline()')
end

local function field(rows, name)
  return vim.tbl_map(function(row)
    return row[name]
  end, rows)
end

-- The text of the Nth window, or of them all.
function Editor:screen(window)
  local windows = vim.tbl_map(function(rows)
    return table.concat(field(rows, 'text'), '\n')
  end, self:lua(READ_SCREEN))
  return window and (windows[window] or '') or table.concat(windows, '\n')
end

-- The lines of the first window that have both a sign and a background of their own.
function Editor:highlighted()
  local rows = vim.list_slice(self:lua(READ_SCREEN)[1], 2)
  local lit, plain = {}, {}
  for _, row in ipairs(rows) do
    if vim.startswith(row.text, '▌') or vim.startswith(row.text, '▶') then
      lit[#lit + 1] = row
    else
      plain[row.attribute] = true
    end
  end
  return vim.tbl_map(function(row)
    return plain[row.attribute] and row.code .. ' (not coloured)' or row.code
  end, lit)
end

-- Waits until `probe` gives `wanted`.
function Editor:becomes(wanted, probe)
  local got
  local function matches()
    got = probe(self)
    return vim.deep_equal(wanted, got)
  end
  local deadline = vim.uv.hrtime() + DEADLINE * 1e6
  while not matches() and vim.uv.hrtime() < deadline do
    vim.wait(10)
  end
  check.same(wanted, got, self:screen() .. '\n' .. self:notices())
end

function Editor:highlights(lines)
  self:becomes(lines, Editor.highlighted)
end

-- Waits for words on screen, however they are wrapped.
function Editor:shows(text, window)
  self:becomes(text, function()
    return self:screen(window):gsub('%s+', ' '):find(text, 1, true) and text
  end)
end

function Editor:says(text)
  self:becomes(text, function()
    return self:notices():find(text, 1, true) and text
  end)
end

-- Waits until a Lua expression has a value.
function Editor:await(expression)
  self:becomes(true, function()
    return self:eval(expression .. ' ~= nil')
  end)
end

-- Picks the first entry that holds `text`, and gives all the entries.
function Editor:pick(text)
  self:await('_G.picker')
  local labels = self:eval('_G.picker.labels')
  for index, label in ipairs(labels) do
    if label:find(text, 1, true) then
      self:lua('local p = _G.picker; _G.picker = nil; p.choose(p.items[...], ...)', index)
      return labels
    end
  end
  error(('no "%s" in %s'):format(text, vim.inspect(labels)))
end

function Editor:answer(text)
  self:await('_G.question')
  self:lua('local q = _G.question; _G.question = nil; q.answer(...)', text)
end

return Editor
