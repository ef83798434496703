if vim.g.loaded_debrief then
  return
end
vim.g.loaded_debrief = true

if vim.fn.has('nvim-0.10') == 0 then
  vim.notify('Debrief needs Neovim 0.10 or later.', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Debrief', function(call)
  require('debrief.commands').run(call.fargs, call.args)
end, {
  desc = 'Play a Debrief trace',
  nargs = '*',
  complete = function(_, line, cursor)
    return require('debrief.commands').complete(line:sub(1, cursor))
  end,
})

-- Scheduled, so that startup waits for nothing and the user's `setup` comes first.
local watch = vim.schedule_wrap(function()
  require('debrief.workspaces').enter(vim.fn.getcwd())
end)

vim.api.nvim_create_autocmd({ 'VimEnter', 'DirChanged' }, {
  group = vim.api.nvim_create_augroup('debrief', {}),
  desc = 'Have the current folder watched for traces',
  callback = function()
    watch()
  end,
})
if vim.v.vim_did_enter == 1 then
  watch()
end
