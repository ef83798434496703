--- The lines that a pin's excerpt does not have.
local wording = require('debrief.wording')

local M = {}

--- Stands for each unknown line, which would otherwise pass for an empty one.
local PLACEHOLDER = '⋯'

local namespace = vim.api.nvim_create_namespace('debrief.excerpt')

--- The runs of lines before and between the known ones.
---@param text debrief.Text
---@return debrief.Range[]
local function gaps(text)
  local found, first = {}, 1
  for _, known in ipairs(text.known) do
    if first < known.startLine then
      found[#found + 1] = { startLine = first, endLine = known.startLine - 1 }
    end
    first = known.endLine + 1
  end
  return found
end

---@param text debrief.Text A partial one.
---@return string
function M.with_placeholders(text)
  local lines = wording.lines(text.content)
  for _, gap in ipairs(gaps(text)) do
    for number = gap.startLine, gap.endLine do
      lines[number] = PLACEHOLDER
    end
  end
  return table.concat(lines, '\n') .. '\n'
end

--- Dims the unknown lines, and says so at both ends of each run.
---@param buffer integer
---@param text debrief.Text A partial one.
function M.mark(buffer, text)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  local function mark(line, options)
    vim.api.nvim_buf_set_extmark(buffer, namespace, line - 1, 0, options)
  end
  for _, gap in ipairs(gaps(text)) do
    local first, last = gap.startLine, gap.endLine
    mark(first, { end_row = last - 1, end_col = #PLACEHOLDER, hl_group = 'DebriefQuiet' })
    local words = first == last and ('line %d is not known'):format(first)
      or ('lines %d-%d are not known'):format(first, last)
    for line in pairs({ [first] = true, [last] = true }) do
      mark(line, { virt_text = { { words, 'DebriefQuiet' } } })
    end
  end
  local count = vim.api.nvim_buf_line_count(buffer)
  local ending = ('%s nothing is known after line %d'):format(PLACEHOLDER, count)
  mark(count, { virt_lines = { { { ending, 'DebriefQuiet' } } } })
end

return M
