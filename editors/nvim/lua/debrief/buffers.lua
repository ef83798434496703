--- Read-only buffers: versions of a source, and the plugin's own pages.
local config = require('debrief.config')
local excerpt = require('debrief.excerpt')
local wording = require('debrief.wording')

local M = {}

--- Pieces of text, each with its highlight group.
---@alias debrief.Line { [1]: string, [2]: string? }[]

local namespace = vim.api.nvim_create_namespace('debrief.pages')

--- Each live buffer with its text, by name.
---@type table<string, { buffer: integer, content?: string }>
local live = {}

---@param buffer integer
---@param lines string[]
local function fill(buffer, lines)
  local options = vim.bo[buffer]
  options.readonly, options.modifiable = false, true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  options.readonly, options.modifiable, options.modified = true, false, false
end

--- Comes after the filetype is set, since its plugin may map the same keys.
---@param buffer integer
---@param commands? string[] By default all.
local function map_keys(buffer, commands)
  for _, command in ipairs(commands or vim.tbl_keys(config.options.keys)) do
    for _, key in ipairs(config.keys(command)) do
      vim.keymap.set('n', key, function()
        local count = vim.v.count > 0 and (command == 'next' or command == 'prev')
        vim.cmd.Debrief({ args = { command, count and tostring(vim.v.count) or nil } })
      end, { buffer = buffer, nowait = true, desc = 'Debrief ' .. command })
    end
  end
end

--- The buffer of this name, holding this text.
---@param name string
---@param content string
---@param prepare fun(buffer: integer) Called each time that the buffer is loaded.
---@return integer buffer
local function provide(name, content, prepare)
  local entry = live[name]
  if entry and vim.api.nvim_buf_is_loaded(entry.buffer) then
    if entry.content ~= content then
      entry.content = content
      fill(entry.buffer, wording.lines(content))
    end
    return entry.buffer
  end
  -- A restored session leaves empty buffers under these names.
  for _, other in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(other) == name then
      vim.api.nvim_buf_delete(other, { force = true })
    end
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  local options = vim.bo[buffer]
  options.modeline, options.bufhidden, options.undolevels = false, 'wipe', -1
  vim.api.nvim_buf_set_name(buffer, name)
  entry = { buffer = buffer, content = content }
  live[name] = entry
  local function load()
    fill(buffer, wording.lines(entry.content))
    prepare(buffer)
  end
  load()
  -- `:edit` would otherwise leave it empty.
  vim.api.nvim_create_autocmd('BufReadCmd', { buffer = buffer, nested = true, callback = load })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buffer,
    callback = function()
      live[name] = nil
    end,
  })
  return buffer
end

--- A version of a source, coloured as its file would be.
---@param text debrief.Text
---@param root string The workspace.
---@param suffix? string Sets it apart from another buffer with the same URI.
---@return integer buffer
function M.source(text, root, suffix)
  local is_stored = vim.startswith(text.uri, 'debrief-')
  local name = is_stored and vim.uri_decode(text.uri) or 'debrief-workspace:/' .. text.path
  name = name:gsub(':/', '://', 1) .. (text.partial and ' (excerpt)' or '') .. (suffix or '')
  local content = text.partial and excerpt.with_placeholders(text) or text.content
  local buffer = provide(wording.line(name), content, function(own)
    vim.bo[own].filetype = vim.filetype.match({ buf = own, filename = root .. '/' .. text.path })
      or ''
    map_keys(own)
  end)
  if text.partial then
    excerpt.mark(buffer, text)
  end
  return buffer
end

--- One of the plugin's own pages.
---@param name 'card'|'overview'|'pin'|'threads'
---@param lines debrief.Line[]
---@param commands? string[] Those whose keys work there; by default all.
---@return integer buffer
function M.page(name, lines, commands)
  local content = table.concat(vim.tbl_map(wording.plain, lines), '\n') .. '\n'
  local buffer = provide('debrief://' .. name, content, function(own)
    vim.bo[own].filetype = 'debrief'
    map_keys(own, commands)
  end)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for row, pieces in ipairs(lines) do
    local column = 0
    for _, piece in ipairs(pieces) do
      if piece[2] then
        local mark = { end_col = column + #piece[1], hl_group = piece[2], strict = false }
        vim.api.nvim_buf_set_extmark(buffer, namespace, row - 1, column, mark)
      end
      column = column + #piece[1]
    end
  end
  return buffer
end

--- The working file itself, as `:edit` would load it.
---@param path string
---@return integer buffer
function M.file(path)
  local buffer = vim.fn.bufadd(path)
  vim.bo[buffer].buflisted = true
  if vim.api.nvim_buf_is_loaded(buffer) and not vim.bo[buffer].modified then
    vim.cmd.checktime(tostring(buffer))
  end
  -- A swap file is reported as an error, though the buffer does load.
  pcall(vim.fn.bufload, buffer)
  return buffer
end

return M
