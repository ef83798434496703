-- Runs the specs with busted: `nvim --clean -l tests/run.lua`, in the plugin's folder.
package.path = './tests/?.lua;' .. package.path
vim.list_extend(arg, { '--ignore-lua', 'tests' })
require('busted.runner')({ standalone = false, output = 'plainTerminal' })
