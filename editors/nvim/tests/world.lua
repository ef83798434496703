-- One user's machine in a temporary folder: a repository, a daemon, and headless editors.
local Editor = require('editor')

local BIN = assert(vim.env.DEBRIEF_BIN, 'DEBRIEF_BIN must name the folder of debriefctl')

local World = {}
World.__index = World

function World.new()
  local root = vim.uv.fs_realpath(vim.uv.fs_mkdtemp(vim.uv.os_tmpdir() .. '/debrief-XXXXXX'))
  local self = setmetatable({ root = root, dir = root .. '/project', editors = {} }, World)
  self.env = {
    PATH = BIN .. ':' .. vim.env.PATH,
    HOME = root .. '/home',
    DEBRIEF_HOME = root .. '/state',
    LANG = 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM = '1',
    GIT_AUTHOR_NAME = 'Test',
    GIT_AUTHOR_EMAIL = 'test@example.com',
    GIT_COMMITTER_NAME = 'Test',
    GIT_COMMITTER_EMAIL = 'test@example.com',
  }
  vim.fn.mkdir(self.dir)
  vim.fn.mkdir(self.env.HOME)
  self:git('init', '-q', '-b', 'main')
  return self
end

function World:close()
  for _, editor in ipairs(self.editors) do
    editor:close()
  end
  self:ctl('daemon', 'stop')
  vim.fn.delete(self.root, 'rf')
end

function World:run(command)
  -- With `clear_env`, Neovim 0.10 passes on the real environment in place of the one given.
  local sealed = { 'env', '-i' }
  for name, value in pairs(self.env) do
    table.insert(sealed, name .. '=' .. value)
  end
  return vim.system(vim.list_extend(sealed, command), { cwd = self.dir }):wait()
end

-- The output of a command that must succeed.
function World:output(command)
  local ran = self:run(command)
  assert(ran.code == 0, vim.inspect({ command, ran }))
  return vim.trim(ran.stdout)
end

function World:git(...)
  return self:output({ 'git', ... })
end

function World:ctl(...)
  return vim.json.decode(self:output({ BIN .. '/debriefctl', '--json', ... }))
end

function World:has_daemon()
  return self:run({ BIN .. '/debriefctl', 'daemon', 'status' }).code == 0
end

function World:commit()
  self:git('add', '-A')
  self:git('commit', '-q', '--allow-empty', '-m', 'Change')
  return self:git('rev-parse', 'HEAD')
end

function World:write(path, content, mode)
  path = self.dir .. '/' .. path
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  local file = assert(io.open(path, mode or 'wb'))
  file:write(content)
  file:close()
end

function World:read(path)
  return vim.fn.readblob(self.dir .. '/' .. path)
end

-- Writes `count` lines: `<word> 1`, `<word> 2` and so on.
function World:source(path, word, count)
  local lines = {}
  for number = 1, count or 9 do
    lines[number] = ('%s %d\n'):format(word, number)
  end
  self:write(path, table.concat(lines))
end

-- Waits until the file clock has moved on.
function World:tick()
  local function now()
    self:write('../tick', 'x')
    return vim.uv.fs_stat(self.root .. '/tick').mtime
  end
  local before = now()
  repeat
    vim.uv.sleep(1)
  until not vim.deep_equal(now(), before)
end

function World.trace_path(name)
  return ('.debrief/replay/%s/%s.jsonl'):format(name, name)
end

-- Writes steps, a clock tick clear of what came before, and leaves the daemon to notice.
function World:write_steps(name, steps, mode)
  self:tick()
  local lines = vim.tbl_map(vim.json.encode, steps)
  self:write(World.trace_path(name), table.concat(lines, '\n') .. '\n', mode)
end

function World:trace(name, steps)
  self:write_steps(name, steps)
  self:ctl('capture')
end

function World:append(name, step)
  self:write_steps(name, { step }, 'ab')
  self:ctl('capture')
end

-- A `highlightRange` event, worded after its id.
function World.step(id, path, first, last, more)
  return vim.tbl_extend('force', {
    id = id,
    type = 'highlightRange',
    title = 'Title ' .. id,
    narration = ('About %s.'):format(id),
    filePath = path,
    range = { startLine = first, startCol = 0, endLine = last, endCol = 0 },
  }, more or {})
end

-- Starts an editor, with `init` as the user's own configuration.
function World:editor(init)
  self:write('../init.lua', init or '')
  local editor = Editor.start(self.dir, self.env, self.root .. '/init.lua')
  table.insert(self.editors, editor)
  return editor
end

return World
