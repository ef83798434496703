-- From the author's pin to a reader's clone.
local World = require('world')
local step = World.step

describe('sharing', function()
  local world, reader, editor

  before_each(function()
    world, reader = World.new(), nil
    world:source('a.txt', 'first', 40)
    world:source('b.txt', 'other', 200)
    world:commit()
    world:ctl('watch')
  end)

  after_each(function()
    world:close()
    if reader then
      reader:close()
    end
  end)

  local function open(its_world)
    editor = its_world:editor()
    editor:command('Debrief open t')
    editor:shows('1/')
  end

  local function add_imports(path)
    world:write(path, 'import one\nimport two\n' .. world:read(path))
  end

  -- Changes some lines, as a formatter would.
  local function format(path, first, last)
    local lines = vim.split(world:read(path), '\n')
    for number = first, last do
      lines[number] = lines[number]:gsub(' ', '=')
    end
    world:write(path, table.concat(lines, '\n'))
  end

  local function shows_since(its_world, id)
    editor:shows(its_world:ctl('resolve', 't', id).since.message)
  end

  local function is_calm()
    assert.no.matches('⚠', editor:screen())
    assert.no.matches('Doubt', editor:eval('vim.wo.winbar'))
    assert.no.matches('DebriefWarning', editor:eval('vim.wo.winbar'))
    assert.same({}, editor:eval('_G.loud_notices'))
  end

  local function state()
    return world:ctl('list').traces[1].state
  end

  local function clone_shallowly()
    reader = World.new()
    vim.fn.delete(reader.dir .. '/.git', 'rf')
    reader:git('clone', '-q', '--depth=1', 'file://' .. world.dir, '.')
  end

  it('shows what moved and all that a pin would publish, and asks once', function()
    world:source('a.txt', 'second', 40)
    world:source('b.txt', 'secret', 200)
    world:write('c.txt', 'aside\n')
    world:trace('t', {
      step('e1', 'a.txt', 5, 6, { narration = 'See [line:6].' }),
      step('e2', 'b.txt', 1, 200),
    })
    add_imports('a.txt')
    format('b.txt', 1, 200)
    local commit = world:commit():sub(1, 7)
    world:write('c.txt', 'edited\n')
    open(world)
    shows_since(world, 'e1')
    editor:press('P')
    editor:shows('Pinned where their lines are now Title e1 (e1):')
    editor:shows('Written into the pin file Title e2 (e2):')
    local page = editor:eval('table.concat(vim.fn.getline(1, "$"), "\\n")')
    for number = 1, 200 do
      assert.matches((' %d │ secret %d\n'):format(number, number), page)
    end
    editor:press('G')
    editor:shows('needed by no step c.txt')
    assert.equal('snapshot', state())

    editor:press('A')
    editor:says('pinned "t" to ' .. commit)
    editor:says('t.fingerprints')
    editor:shows(('Pinned (%s) a.txt:7-8'):format(commit), 1)
    editor:highlights({ 'second 5', 'second 6' })
    editor:shows('▶ 8 second 6', 1)
    editor:shows('See ▶8.', 2)
    assert.equal('pinned', state())
    is_calm()
  end)

  for _, keys in ipairs({ 'q', ':tabclose<CR>' }) do
    it('pins nothing after ' .. keys, function()
      world:trace('t', { step('e1', 'a.txt', 5, 6) })
      format('a.txt', 5, 6)
      world:commit()
      open(world)
      editor:press('D')
      editor:shows('first=5', 2)
      editor:press('P')
      editor:shows('5 │ first 5')
      editor:press(keys)
      editor:says('nothing was pinned')
      assert.equal('snapshot', state())
      assert.equal('Debrief: Snapshot 1/1', editor:statusline())
    end)
  end

  it('publishes nothing but what was shown', function()
    world:trace('t', { step('e1', 'a.txt', 5, 6) })
    format('a.txt', 5, 6)
    world:commit()
    open(world)
    editor:press('P')
    editor:shows('5 │ first 5')
    world:source('c.txt', 'unshown')
    world:append('t', step('e2', 'c.txt', 1, 2))
    format('c.txt', 1, 2)
    world:commit()
    editor:press('A')
    editor:await('_G.loud_notices[1]')
    assert.equal('snapshot', state())
  end)

  it('names the files and steps that keep it from pinning', function()
    world:source('a.txt', 'second')
    world:trace('t', { step('e1', 'a.txt', 5, 6) })
    open(world)
    editor:press('P')
    editor:says('To pin, commit your changes')
    editor:says('  a.txt')
    world:trace('t', { step('absent', 'nowhere.txt', 1, 1) })
    world:commit()
    editor:shows('NO TEXT')
    editor:press('P')
    editor:says('absent')
    assert.equal('snapshot', state())
  end)

  it('says what git needs to add a pin in a sparse checkout', function()
    world:git('sparse-checkout', 'set', '--cone', 'src')
    world:trace('t', { step('e1', 'a.txt', 5, 6) })
    open(world)
    editor:press('P')
    editor:says('Add them with `git add --sparse`')
    local files = vim.split(editor:notices():match('To share it, commit ([^\n]*)'), ', ')
    world:git('add', '--sparse', unpack(files))
  end)

  it('rebinds by following moved lines, or to the proposed ones', function()
    world:trace('t', {
      step('e1', 'a.txt', 4, 5, { narration = 'See [line:5].' }),
      step('e2', 'a.txt', 12, 12),
      step('e3', 'a.txt', 22, 23),
    })
    format('a.txt', 22, 23)
    add_imports('a.txt')
    open(world)
    editor:command('Debrief rebind')
    editor:pick("Follow this step's lines")
    editor:shows('a.txt:6-7', 1)
    editor:shows('▶ 7 first 5', 1)
    assert.equal(12, world:ctl('resolve', 't', 'e2').range.startLine)
    editor:command('Debrief rebind')
    editor:pick('Follow every step')
    editor:says('Not followed: e3')
    assert.equal(14, world:ctl('resolve', 't', 'e2').range.startLine)
    editor:command('Debrief step e3')
    shows_since(world, 'e3')
    editor:command('Debrief rebind')
    editor:pick('a.txt:24-25')
    editor:highlights({ 'first=22', 'first=23' })
    is_calm()
  end)

  it('shows a shallow clone the author’s lines calmly, and nothing else as theirs', function()
    world:write('b.txt', (world:read('b.txt'):gsub('other 20\n', 'edited 20\n')))
    world:source('a.txt', 'second', 40)
    local refs = { left = 'git:HEAD:b.txt', right = 'workspace:b.txt' }
    world:trace('t', {
      step('e1', 'a.txt', 10, 11, { narration = 'See [line:11].' }),
      { id = 'e2', type = 'showDiff', metadata = { diffRef = refs } },
    })
    format('a.txt', 10, 11)
    format('b.txt', 20, 20)
    world:commit()
    open(world)
    editor:press('P')
    editor:shows('+edited 20')
    editor:press('A')
    editor:says('pinned "t"')
    world:commit()
    clone_shallowly()

    open(reader)
    editor:highlights({ 'second 10', 'second 11' })
    editor:shows('Excerpt a.txt:10-11', 1)
    editor:shows('▶ 11 second 11', 1)
    editor:shows('5 ⋯ 6 ⋯ lines 1-6 are not known 7 second 7', 1)
    editor:shows('14 second 14 ⋯ nothing is known after line 14', 1)
    editor:shows(reader:ctl('resolve', 't', 'e1').warnings[1].message, 2)
    shows_since(reader, 'e1')
    is_calm()

    editor:press(']]')
    editor:shows('other 20', 1)
    editor:shows('edited 20', 2)
    shows_since(reader, 'e2')
    local changed =
      'vim.tbl_filter(function(n) return vim.fn.diff_hlID(n, 1) > 0 end, vim.fn.range(1, 23))'
    assert.same({ 20 }, editor:eval(changed))
    is_calm()

    editor:press('O')
    editor:shows('Title e1 a.txt:10-11', 1)
    shows_since(reader, 'e1')
    is_calm()
    editor:press('[[')
    editor:highlights({ 'second 10', 'second 11' })
    editor:press('D')
    editor:says('cannot be compared')
    assert.is_false(editor:eval('vim.wo.diff'))
  end)

  it('moves to the author’s lines when the fingerprints arrive', function()
    world:source('a.txt', 'second', 40)
    world:trace('t', { step('e1', 'a.txt', 10, 11, { narration = 'See [line:11].' }) })
    add_imports('a.txt')
    local fingerprints = '.debrief/replay/t/t.fingerprints'
    world:git('add', '--all', '--', '.', ':!' .. fingerprints)
    world:git('commit', '-q', '-m', 'Change')
    clone_shallowly()
    open(reader)
    editor:highlights({ 'second 8', 'second 9' })
    reader:write(fingerprints, world:read(fingerprints))
    editor:highlights({ 'second 10', 'second 11' })
    editor:shows('▶ 13 second 11', 1)
    is_calm()
  end)
end)
