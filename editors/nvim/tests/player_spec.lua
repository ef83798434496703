-- Moving through a trace, and acting on it.
local World = require('world')
local step = World.step

describe('the player', function()
  local world, editor

  before_each(function()
    world = World.new()
    world:source('a.c', 'first', 200)
    world:commit()
    world:ctl('watch')
    world:write('.debrief/replay/t/summary.md', 'What was done.\n')
    world:trace('t', {
      step('e1', 'a.c', 2, 3, { narration = 'Voilà [line:3] here.' }),
      { id = 's', type = 'sectionStart', title = 'Storage' },
      step('e2', 'a.c', 150, 151, { risks = { { category = 'security', label = 'Unchecked' } } }),
      { id = 'x', type = 'sectionEnd' },
      { id = 'e3', type = 'say', title = 'Closing', narration = 'That is all.' },
    })
    editor = world:editor()
    editor:command('Debrief open')
    editor:highlights({ 'first 2', 'first 3' })
  end)

  after_each(function()
    world:close()
  end)

  it('shows the narration, its pointers and the banner', function()
    editor:shows('1/3 t')
    editor:shows('Title e1 Voilà ▶3 here.')
    editor:shows('▶ 3 first 3', 1)
    editor:shows('This trace uses a snapshot')
    assert.equal('Debrief: Snapshot 1/3', editor:statusline())
  end)

  it('moves by key, count, id and picker', function()
    editor:press('<M-Right>')
    editor:highlights({ 'first 150', 'first 151' })
    editor:shows('t › Storage')
    editor:shows('Risk (security): Unchecked')
    assert.no.matches('This trace uses a snapshot', editor:screen())
    editor:command('Debrief step e1')
    editor:shows('1/3')
    editor:press('2]]')
    editor:shows('That is all.')
    editor:press(']]')
    editor:says('this is the last step')
    editor:press('S')
    assert.equal(3, #editor:pick('Title e2'))
    editor:highlights({ 'first 150', 'first 151' })
  end)

  it('stops at a section’s mark that has words, a risk or a comment', function()
    world:trace('marks', {
      { type = 'sectionStart', title = 'Risky', risks = { 'Unchecked' } },
      { type = 'sectionStart', title = 'Queried', comment = 'Why so?' },
      { type = 'sectionEnd' },
      { type = 'sectionEnd', title = 'Done', narration = 'To sum up.' },
    })
    editor:command('Debrief open marks')
    for number, words in ipairs({ 'Unchecked', 'Why so?', 'To sum up.' }) do
      editor:shows(number .. '/3', 2)
      editor:shows(words, 2)
      editor:press(']]')
    end
    editor:shows('3 Done', 1)
  end)

  it('has an overview with sections and the summary, whose rows lead to steps', function()
    editor:press('O')
    editor:shows('1 Title e1 a.c:2-3 Storage 2 Title e2 a.c:150-151 security 3 Closing', 1)
    editor:shows('What was done.', 1)
    editor:press('jj<CR>')
    editor:highlights({ 'first 150', 'first 151' })
  end)

  it('holds the text in a read-only buffer of the right filetype', function()
    assert.same(
      { 'c', false, 'nofile' },
      editor:eval('{ vim.bo.filetype, vim.bo.modifiable, vim.bo.buftype }')
    )
    assert.matches('^debrief%-snapshot://.*/a%.c$', editor:eval('vim.api.nvim_buf_get_name(0)'))
    editor:command('edit')
    assert.equal('first 200', editor:eval('vim.fn.getline("$")'))
    editor:highlights({ 'first 2', 'first 3' })
  end)

  it('compares the authored text with the workspace', function()
    world:source('a.c', 'second', 200)
    editor:press('D')
    editor:shows('first 2', 1)
    editor:shows('second 2', 2)
    editor:shows('Workspace', 2)
    editor:press('D')
    editor:highlights({ 'first 2', 'first 3' })
    assert.same({ 2, false }, editor:eval('{ vim.fn.winnr("$"), vim.wo.diff }'))
  end)

  it('keeps the two sides of a diff level, with the unchanged lines folded', function()
    world:write('a.c', (world:read('a.c'):gsub('first 151', 'other 151')))
    editor:command('Debrief step e2')
    editor:highlights({ 'first 150', 'first 151' })
    editor:press('D')
    editor:shows('other 151', 2)
    local function row(window, text)
      return select(2, editor:screen(window):match('^(.-)' .. text):gsub('\n', ''))
    end
    assert.equal(row(1, 'first 151'), row(2, 'other 151'))
  end)

  it('calls two sides the same only when it could read both', function()
    editor:press('D')
    editor:shows('The two sides are the same.')
    editor:press('D')
    world:write('a.c', '\255\254\255')
    editor:press('D')
    editor:shows('MISSING', 2)
    editor:shows('⚠', 3)
    assert.no.matches('are the same', editor:screen())
  end)

  it('switches to the working file, with a warning, and leaves no mark on it', function()
    world:source('a.c', 'second', 200)
    editor:press('X')
    editor:highlights({ 'second 2', 'second 3' })
    editor:shows('Workspace a.c:2-3', 1)
    editor:shows('⚠', 2)
    assert.equal('Debrief: Workspace 1/3', editor:statusline())
    editor:press('X')
    editor:highlights({ 'first 2', 'first 3' })
    editor:press('Xq')
    editor:command('edit a.c')
    assert.same({}, editor:highlighted())
    assert.same({ '', '' }, editor:eval('{ vim.wo.winbar, vim.fn.maparg("q") }'))
  end)

  it('saves, edits and removes a comment', function()
    editor:command([[Debrief comment Use "b" | not  a\b]])
    editor:shows([[Comment: Use "b" | not a\b]])
    local function saved()
      return vim.json.decode(world:read(World.trace_path('t')):match('[^\n]*')).comment
    end
    assert.equal([[Use "b" | not  a\b]], saved())
    editor:press('C')
    editor:await('_G.question')
    assert.equal(saved(), editor:eval('_G.question.default'))
    editor:answer('')
    editor:says('the comment is removed')
    assert.is_nil(saved())
  end)

  it('gives a comment back when its step has left the trace', function()
    editor:press('C')
    editor:await('_G.question')
    world:trace('t', { step('e9', 'a.c', 8, 8) })
    editor:answer('Rename this')
    editor:says('You wrote: Rename this')
    assert.no.matches('Rename this', world:read(World.trace_path('t')))
  end)

  local function comments()
    return vim.tbl_map(function(saved)
      return saved.comment == vim.NIL and '' or saved.comment or ''
    end, world:ctl('show', 't').steps)
  end

  it('saves a comment on the second of two equal steps after an insertion', function()
    local twin = step('e5', 'a.c', 20, 20)
    world:trace('t', { twin, twin })
    editor:shows('1/2')
    editor:press(']]')
    editor:shows('2/2')
    editor:press('C')
    editor:await('_G.question')
    world:trace('t', { step('e0', 'a.c', 9, 9), twin, twin })
    editor:answer('This one')
    editor:says('the comment is saved')
    assert.same({ '', '', 'This one' }, comments())
  end)

  it('saves a comment on a step that was reworded meanwhile', function()
    editor:press('C')
    editor:await('_G.question')
    world:trace('t', { step('e0', 'a.c', 9, 9), step('e1', 'a.c', 2, 3) })
    editor:answer('Why?')
    editor:says('the comment is saved')
    assert.same({ '', 'Why?' }, comments())
  end)

  it('follows a trace that grows, without moving the reader', function()
    editor:press('100G')
    world:append('t', step('e4', 'a.c', 9, 9))
    editor:shows('1/4')
    assert.equal(100, editor:eval('vim.fn.line(".")'))
  end)

  it('stays on its step when others are put before it', function()
    local text = world:read(World.trace_path('t'))
    world:write(World.trace_path('t'), vim.json.encode(step('e0', 'a.c', 9, 9)) .. '\n' .. text)
    editor:shows('2/4')
    editor:highlights({ 'first 2', 'first 3' })
  end)

  it('stays on a step that is reworded or given other lines', function()
    local inserted, words = step('e0', 'a.c', 9, 9), { narration = 'Reworded.' }
    world:trace('t', { inserted, step('e1', 'a.c', 2, 3, words) })
    editor:shows('2/2')
    editor:shows('Reworded.', 2)
    editor:highlights({ 'first 2', 'first 3' })
    world:trace('t', { step('e1', 'a.c', 120, 120, words), inserted })
    editor:shows('1/2')
    editor:highlights({ 'first 120' })
  end)

  it('keeps its place through a slow rewrite, a deletion and a second opening', function()
    local steps = {}
    for number = 1, 8 do
      steps[number] = step('p' .. number, 'a.c', number, number)
    end
    world:trace('t', steps)
    editor:shows('1/8')
    editor:command('Debrief step 6')
    editor:highlights({ 'first 6' })
    world:trace('t', { steps[1] })
    editor:shows('1/1')
    world:append('t', steps[2])
    editor:shows('2/2')
    world:write_steps('t', vim.list_slice(steps, 3), 'ab')
    editor:shows('6/8')
    vim.fn.delete(world.dir .. '/' .. World.trace_path('t'))
    editor:shows('UNAVAILABLE', 1)
    world:trace('t', vim.list_slice(steps, 2))
    editor:shows('5/7')
    editor:command('Debrief open t')
    editor:press(']]')
    editor:highlights({ 'first 7' })
  end)

  it('says that it waits for a stalled daemon', function()
    local pid = world:ctl('daemon', 'status').pid
    vim.uv.kill(pid, 'sigstop')
    editor:press(']]')
    local said, failure = pcall(editor.says, editor, 'waiting for the daemon')
    vim.uv.kill(pid, 'sigcont')
    assert(said, failure)
    editor:highlights({ 'first 150', 'first 151' })
  end)

  it('says when only the line endings of a diff step differ', function()
    world:write('a.c', (world:read('a.c'):gsub('\n', '\r\n')))
    local sides = { left = 'git:HEAD:a.c', right = 'workspace:a.c' }
    world:trace('t', { { type = 'showDiff', title = 'Endings', metadata = { diffRef = sides } } })
    editor:shows('line endings')
    assert.no.matches('are the same', editor:screen())
  end)

  it('reports a line of the trace that cannot be read', function()
    world:write(World.trace_path('t'), 'not json\n', 'ab')
    editor:shows('1 line of this trace could not be read')
    editor:press('O')
    editor:shows('t.jsonl:6:', 1)
  end)

  it('says so when the trace goes', function()
    vim.fn.delete(world.dir .. '/' .. World.trace_path('t'))
    editor:shows('UNAVAILABLE', 1)
  end)

  it('deletes a trace only when that is confirmed', function()
    editor:command('Debrief delete')
    editor:pick('Cancel')
    editor:command('Debrief delete')
    editor:await('_G.picker')
    assert.equal(1, #world:ctl('list').traces)
    editor:pick('Delete')
    editor:says('deleted "t"')
    assert.same({}, world:ctl('list').traces)
  end)

  for _, keys in ipairs({ 'q', ':quit<CR>', ':tabclose<CR>', ':bwipeout<CR>' }) do
    it('leaves nothing behind after ' .. keys, function()
      editor:press(keys)
      editor:becomes({ 1, 1, 1, '' }, function()
        local counts = 'vim.fn.tabpagenr("$"), vim.fn.winnr("$"), #vim.api.nvim_list_bufs()'
        return editor:eval(('{ %s, require("debrief").statusline() }'):format(counts))
      end)
    end)
  end

  it('brings back a card that was closed', function()
    editor:command('only')
    editor:press(']]')
    editor:shows('About e2.', 2)
  end)

  it('keeps its bar and highlight off a file that the reader opens in its window', function()
    world:source('b.txt', 'other')
    editor:command('edit b.txt')
    world:append('t', step('e4', 'a.c', 9, 9))
    editor:command('Debrief steps')
    editor:await('_G.picker')
    editor:shows('other 1', 1)
    assert.no.matches('Snapshot', editor:screen(1))
    editor:command('Debrief step')
    editor:highlights({ 'first 2', 'first 3' })
  end)

  it('treats a source and a trace as text', function()
    local expression = '%{execute("let g:ran = 1")}'
    world:write('m.txt', 'vim: set tabstop=3 :\nsecond\n')
    world:trace(expression, {
      { id = 's', type = 'sectionStart', title = expression },
      step(
        'e1',
        'm.txt',
        1,
        1,
        { title = 'a\nb\0c', narration = '\27[2J\0\nvim: set tabstop=3 :' }
      ),
    })
    editor:command('set modeline')
    editor:command('Debrief')
    editor:pick('execute')
    editor:highlights({ 'vim: set tabstop=3 :' })
    editor:shows(('%s › %s'):format(expression, expression))
    editor:shows('a b c ^[[2J^@')
    editor:command('windo edit | doautocmd BufEnter')
    editor:command('windo if &tabstop != 8 | let g:ran = 1 | endif')
    assert.equal(0, editor:eval('vim.fn.exists("g:ran")'))
  end)
end)
