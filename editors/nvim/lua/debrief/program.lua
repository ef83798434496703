--- Finds and runs `debriefctl`.
local config = require('debrief.config')
local paths = require('debrief.paths')
local task = require('debrief.task')

local M = {}

--- Where installers put it. An editor started from a desktop lacks the shell's PATH.
local USUAL_FOLDERS = {
  '~/.cargo/bin',
  '~/.local/bin',
  '~/AppData/Local/Programs/debrief/bin',
  '~/.nix-profile/bin',
  '/opt/homebrew/bin',
  '/home/linuxbrew/.linuxbrew/bin',
  '/usr/local/bin',
  '/usr/bin',
}

---@return string? path
---@return debrief.Error? failure
function M.find()
  local chosen = config.options.program
  local candidates = { chosen }
  if not chosen then
    -- A relative entry of PATH would run a program from whatever repository is open.
    local on_path = vim.split(vim.env.PATH or '', paths.is_windows and ';' or ':')
    local usual = vim.tbl_map(vim.fs.normalize, USUAL_FOLDERS)
    candidates = vim.tbl_map(function(folder)
      return folder .. '/debriefctl'
    end, vim.tbl_filter(paths.is_absolute, vim.list_extend(on_path, usual)))
  end
  for _, candidate in ipairs(candidates) do
    local path = vim.fn.exepath(vim.fs.normalize(candidate, { expand_env = false }))
    if path ~= '' then
      return path
    end
  end
  return nil,
    {
      kind = 'unavailable',
      cause = chosen and ('the `program` option names %s, which cannot be run'):format(chosen)
        or 'debriefctl is not installed',
      hint = 'Run `cargo install --locked --path .` in a checkout of Debrief, or install its package. '
        .. 'See :help debrief-install',
    }
end

--- Runs a command, in a task, and gives what it prints under `--json`.
---@param arguments string[]
---@return table? output
---@return debrief.Error? failure
function M.json(arguments)
  local path, absent = M.find()
  if not path then
    return nil, absent
  end
  ---@type vim.SystemCompleted
  local ran = task.await(function(done)
    local command = vim.list_extend({ path, '--json' }, arguments)
    local started, why = pcall(vim.system, command, { cwd = '/', text = true }, done)
    if not started then
      done({ stdout = '', stderr = why })
    end
  end)
  local decoded, output = pcall(vim.json.decode, ran.stdout, { luanil = { object = true } })
  if not decoded or type(output) ~= 'table' then
    return nil, { kind = 'unavailable', cause = path .. ' failed', details = { ran.stderr } }
  end
  if output.error then
    return nil, output.error
  end
  return output
end

return M
