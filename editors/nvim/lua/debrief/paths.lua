--- Paths as every system writes them.
local M = {}

M.is_windows = vim.fn.has('win32') == 1

--- On Windows, only a path with a drive or a server counts.
---@param path string
---@return boolean
function M.is_absolute(path)
  if M.is_windows then
    return path:match('^%a:[/\\]') ~= nil or path:match('^[/\\][/\\]') ~= nil
  end
  return vim.startswith(path, '/')
end

--- Whether `path` is `folder`, or inside it.
---@param path string
---@param folder string
---@return boolean
function M.is_within(path, folder)
  if M.is_windows then
    path, folder = path:gsub('\\', '/'):lower(), folder:gsub('\\', '/'):lower()
  end
  return vim.startswith(path .. '/', folder .. '/')
end

return M
