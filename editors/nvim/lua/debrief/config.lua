--- The user's options.
local M = {}

---@class debrief.Options
---@field program? string The path of `debriefctl`.
---@field source_mode? debrief.Mode Which version of a file a trace opens with.
---@field watch? boolean Have each project that is entered watched for traces.
---@field notify? boolean Announce new traces.
---@field keys? table<string, string|string[]|false> Keys in the plugin's own buffers, by command.

---@type debrief.Options
local DEFAULTS = {
  source_mode = 'authored',
  watch = true,
  notify = true,
  keys = {
    next = { ']]', '<M-Right>' },
    prev = { '[[', '<M-Left>' },
    steps = 'S',
    overview = 'O',
    diff = 'D',
    toggle = 'X',
    comment = 'C',
    reply = 'R',
    done = 'gD',
    send = 'gS',
    threads = 'gC',
    review = 'gR',
    pin = 'P',
    close = 'q',
  },
}

local TYPES = {
  program = 'string',
  source_mode = 'string',
  watch = 'boolean',
  notify = 'boolean',
  keys = 'table',
}

M.options = DEFAULTS

---@param condition any
---@param complaint string
local function demand(condition, complaint)
  if not condition then
    error(('Debrief: %s. See :help debrief-options'):format(complaint), 0)
  end
end

--- Replaces the options. A mistake in them is an error, and changes nothing.
---@param given debrief.Options
function M.set(given)
  for name, value in pairs(given) do
    demand(TYPES[name], ('there is no option `%s`'):format(name))
    demand(type(value) == TYPES[name], ('`%s` must be a %s'):format(name, TYPES[name]))
  end
  for name, keys in pairs(given.keys or {}) do
    demand(DEFAULTS.keys[name], ('there is no option `keys.%s`'):format(name))
    demand(
      keys == false or type(keys) == 'string' or vim.islist(keys),
      ('`keys.%s` must be a key, a list of keys or false'):format(name)
    )
  end
  local options = vim.tbl_extend('force', DEFAULTS, given)
  options.keys = vim.tbl_extend('force', DEFAULTS.keys, given.keys or {})
  demand(
    options.source_mode == 'authored' or options.source_mode == 'workspace',
    '`source_mode` must be "authored" or "workspace"'
  )
  M.options = options
end

--- The keys that run a command.
---@param command string
---@return string[]
function M.keys(command)
  local keys = M.options.keys[command] or {}
  return type(keys) == 'table' and keys or { keys }
end

return M
