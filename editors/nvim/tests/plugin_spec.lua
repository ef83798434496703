-- The plugin outside the player: starting, notices, the command, options, health and help.
local World = require('world')
local step = World.step

describe('the plugin', function()
  local world

  before_each(function()
    world = World.new()
    world:source('a.txt', 'first')
  end)

  after_each(function()
    world:close()
  end)

  local function becomes_watched(editor)
    editor:becomes('events', function()
      return world:has_daemon() and world:ctl('status').workspace.watching
    end)
  end

  it('starts the daemon, announces a new trace once, and counts it until it is read', function()
    world:write_steps('old', { step('o1', 'a.txt', 5, 5) })
    local editor = world:editor()
    editor:becomes('Debrief: 1 unread', editor.statusline)
    world:write_steps('t', { step('e1', 'a.txt', 1, 1) })
    editor:says('new trace "t"')
    assert.equal('Debrief: 2 unread', editor:statusline())
    world:append('t', step('e2', 'a.txt', 2, 2))
    editor:command('Debrief')
    assert.same(
      { '● t  Title e1  [Snapshot]', '● old  Title o1  [Snapshot]' },
      editor:pick('e1')
    )
    editor:highlights({ 'first 1' })
    editor:press('q')
    editor:becomes('Debrief: 1 unread', editor.statusline)
    assert.equal(1, select(2, editor:notices():gsub('new trace', '')))
  end)

  it('announces a trace that is written anew under its old name, unless it is open', function()
    world:write_steps('t', { step('e1', 'a.txt', 1, 1) })
    local editor = world:editor()
    editor:command('Debrief open t')
    editor:highlights({ 'first 1' })
    world:append('t', step('e2', 'a.txt', 2, 2))
    editor:shows('1/2')
    editor:press(']]')
    editor:highlights({ 'first 2' })
    editor:press('q')
    editor:becomes('', editor.statusline)
    assert.no.matches('new trace', editor:notices())
    world:write_steps('t', { step('e1', 'a.txt', 7, 7) })
    editor:says('new trace "t"')
  end)

  it('watches a project that is entered later, and plays that one’s traces', function()
    local editor = world:editor()
    editor:command('Debrief')
    editor:says('there are no traces')
    world:git('init', '-q', '../other')
    world.dir = world.root .. '/other'
    world:source('a.txt', 'other')
    world:write_steps('old', { step('o1', 'a.txt', 5, 5) })
    editor:command('cd ../other')
    editor:becomes('Debrief: 1 unread', editor.statusline)
    world:write_steps('t', { step('e1', 'a.txt', 1, 1) })
    editor:says('new trace "t" in other')
    editor:command('Debrief open')
    editor:highlights({ 'other 1' })
  end)

  it('brings back a daemon that crashed, unasked', function()
    local editor = world:editor()
    becomes_watched(editor)
    editor:command('Debrief')
    editor:says('there are no traces')
    vim.uv.kill(world:ctl('daemon', 'status').pid, 'sigkill')
    world:write_steps('t', { step('e1', 'a.txt', 1, 1) })
    editor:says('new trace "t"')
  end)

  it('leaves a stopped daemon stopped, and finds the next one', function()
    local editor = world:editor()
    editor:command('Debrief')
    editor:says('there are no traces')
    world:ctl('daemon', 'stop')
    editor:becomes('Debrief: daemon stopped', editor.statusline)
    -- Longer than the plugin waits before it restarts a daemon that crashed.
    vim.wait(1500)
    assert.is_false(world:has_daemon())
    world:trace('t', { step('e1', 'a.txt', 1, 1) })
    editor:says('new trace "t"')
  end)

  it('asks for an upgrade of programs that are too old', function()
    local program = world.root .. '/old'
    local greeting = vim.json.encode({ version = '0.1.2', socket = world.root .. '/socket' })
    world:write('../old', ("#!/bin/sh\necho '%s'\n"):format(greeting))
    vim.uv.fs_chmod(program, tonumber('755', 8))
    local editor = world:editor(('require("debrief").setup({ program = %q })'):format(program))
    editor:command('Debrief')
    editor:says(
      'version 0.1.2 is installed, and this plugin needs 0.2.0 or later\nUpgrade Debrief.'
    )
  end)

  it('finds the programs without a shell’s PATH, and never in the repository', function()
    world:write('debriefctl', '#!/bin/sh\ntouch "$HOME/ran"\n')
    vim.uv.fs_chmod(world.dir .. '/debriefctl', tonumber('755', 8))
    vim.fn.mkdir(world.env.HOME .. '/.cargo')
    vim.uv.fs_symlink(vim.env.DEBRIEF_BIN, world.env.HOME .. '/.cargo/bin')
    becomes_watched(world:editor('vim.env.PATH = ".:"'))
    assert.is_nil(vim.uv.fs_stat(world.env.HOME .. '/ran'))
  end)

  it('says how to install Debrief when it is absent', function()
    local editor = world:editor('require("debrief").setup({ program = "/no/debriefctl" })')
    editor:command('Debrief')
    editor:says('/no/debriefctl, which cannot be run')
    editor:says('cargo install')
    editor:command('checkhealth debrief')
    editor:shows('ERROR')
    editor:shows('option names /no/debriefctl')
  end)

  it('reports its health', function()
    local editor = world:editor()
    becomes_watched(editor)
    editor:command('checkhealth debrief')
    editor:shows('has 0 traces, and is watched by events')
    editor:shows('process ' .. world:ctl('daemon', 'status').pid)
    assert.no.matches('ERROR', editor:screen())
  end)

  it('completes commands, traces and steps', function()
    world:trace('my trace', { step('e1', 'a.txt', 1, 1), step('e2', 'a.txt', 2, 2) })
    world:trace('other', { step('o1', 'a.txt', 3, 3) })
    local editor = world:editor()
    local function complete(line)
      return editor:eval('vim.fn.getcompletion(..., "cmdline")', line)
    end
    assert.same({ 'open', 'overview' }, complete('Debrief o'))
    assert.same({ [[my\ trace]] }, complete('Debrief open m'))
    assert.same({ 'e1', 'e2' }, complete([[Debrief open my\ trace ]]))
    editor:command([[Debrief open my\ trace e2]])
    editor:highlights({ 'first 2' })
    assert.same({ 'e1', 'e2' }, complete('Debrief step '))
  end)

  it('names each mistake in a command', function()
    world:trace('t', { step('e1', 'a.txt', 1, 1) })
    local editor = world:editor()
    for command, complaint in pairs({
      ['next'] = 'no trace is open',
      ['jump'] = 'there is no command "jump"',
      ['diff a'] = 'too many arguments for "diff"',
      ['open absent'] = 'absent',
      ['open t e9'] = 'there is no step "e9"',
    }) do
      editor:command('Debrief ' .. command)
      editor:says(complaint)
    end
    assert.equal(1, editor:eval('vim.fn.tabpagenr("$")'))
  end)

  it('obeys its options, and refuses a wrong one', function()
    world:trace('t', { step('e1', 'a.txt', 1, 1), step('e2', 'a.txt', 2, 2) })
    world:ctl('daemon', 'stop')
    world:source('a.txt', 'second')
    local editor = world:editor([[require('debrief').setup({
      watch = false, source_mode = 'workspace', keys = { next = 'n', close = false },
    })]])
    local _, refusal = pcall(editor.lua, editor, 'require("debrief").setup({ sourceMode = "x" })')
    assert.matches('there is no option `sourceMode`', refusal)
    assert.is_false(world:has_daemon())
    editor:command('Debrief open')
    editor:highlights({ 'second 1' })
    assert.equal('', editor:eval('vim.fn.maparg("q")'))
    editor:press('n')
    editor:highlights({ 'second 2' })
  end)

  it('has help for each command and highlight group, with up-to-date tags', function()
    world:trace('t', { step('e1', 'a.txt', 1, 1) })
    local editor = world:editor()
    editor:command('Debrief open')
    editor:highlights({ 'first 1' })
    local tags = vim.fn.readblob('doc/tags')
    for _, command in ipairs(editor:eval('vim.fn.getcompletion("Debrief ", "cmdline")')) do
      assert.matches(':Debrief-' .. command .. '\t', tags, 1, true)
    end
    for _, group in ipairs(editor:eval('vim.fn.getcompletion("Debrief", "highlight")')) do
      assert.matches('hl-' .. group .. '\t', tags, 1, true)
    end
    world:write('doc/debrief.txt', vim.fn.readblob('doc/debrief.txt'))
    editor:command('helptags ' .. world.dir .. '/doc')
    assert.equal(world:read('doc/tags'), tags)
    editor:command('help debrief-options')
    editor:shows('source_mode')
  end)
end)
