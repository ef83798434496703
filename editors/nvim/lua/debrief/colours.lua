--- The highlight groups, derived from the colour scheme unless the user has set them.
local M = {}

local LINKS = {
  DebriefSign = 'DiagnosticSignInfo',
  DebriefSignDoubt = 'DiagnosticSignWarn',
  DebriefPointer = 'DiagnosticInfo',
  DebriefTitle = 'Title',
  DebriefQuiet = 'Comment',
  DebriefWarning = 'DiagnosticWarn',
  DebriefRisk = 'DiagnosticError',
  DebriefComment = 'DiagnosticHint',
}

--- The share of an accent colour in the background of highlighted lines.
local TINT = 0.2

--- What this module last made of each group, to tell its own work from the user's.
---@type table<string, table>
local derived = {}

---@param name string
---@return vim.api.keyset.get_hl_info
local function look_up(name)
  return vim.api.nvim_get_hl(0, { name = name, link = false })
end

---@param name string
---@param definition vim.api.keyset.highlight
local function derive(name, definition)
  local present = vim.api.nvim_get_hl(0, { name = name })
  if next(present) == nil or vim.deep_equal(present, derived[name]) then
    vim.api.nvim_set_hl(0, name, definition)
    derived[name] = vim.api.nvim_get_hl(0, { name = name })
  end
end

---@param base integer
---@param accent integer
---@return integer
local function tint(base, accent)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local from, to = math.floor(base / unit) % 256, math.floor(accent / unit) % 256
    mixed = mixed + math.floor(from + (to - from) * TINT) * unit
  end
  return mixed
end

--- Defines the groups. Built-in backgrounds also set the text's colour, which would hide syntax.
function M.define()
  for name, target in pairs(LINKS) do
    vim.api.nvim_set_hl(0, name, { link = target, default = true })
  end
  local dark = vim.o.background == 'dark'
  local base = look_up('Normal').bg or (dark and 0x000000 or 0xffffff)
  local sure, doubt =
    look_up('DiagnosticInfo').fg or 0x3794ff, look_up('DiagnosticWarn').fg or 0xcca700
  derive('DebriefHighlight', { bg = tint(base, sure), ctermbg = dark and 237 or 195 })
  derive('DebriefHighlightDoubt', { bg = tint(base, doubt), ctermbg = dark and 58 or 230 })
  derive('DebriefBadge', { bg = tint(base, sure), fg = sure, ctermfg = dark and 14 or 6 })
  derive('DebriefBadgeDoubt', { bg = doubt, fg = base, ctermbg = 11, ctermfg = 0, bold = true })
end

local group = vim.api.nvim_create_augroup('debrief.colours', {})
vim.api.nvim_create_autocmd('ColorScheme', { group = group, callback = M.define })
vim.api.nvim_create_autocmd(
  'OptionSet',
  { group = group, pattern = 'background', callback = M.define }
)

return M
