--- One connection: newline-delimited JSON-RPC 2.0 on a socket file.
local task = require('debrief.task')

---@class debrief.Connection
---@field private pipe uv.uv_pipe_t
---@field private listener debrief.Listener
---@field private waiting table<integer, fun(result?: any, failure?: debrief.Error)>
---@field private last_id integer
---@field private unfinished string[] The pieces so far of the next line.
local Connection = {}
Connection.__index = Connection

---@class debrief.Listener
---@field notified fun(method: string, params: any)
---@field closed fun()

---@type debrief.Error
local LOST = {
  kind = 'unavailable',
  cause = 'lost the connection to the daemon',
  hint = 'Try again; `debriefctl daemon logs` may say why.',
}

--- Connects, in a task.
---@param socket string
---@param listener debrief.Listener
---@return debrief.Connection?
---@return debrief.Error?
function Connection.open(socket, listener)
  local pipe = assert(vim.uv.new_pipe())
  local refusal = task.await(function(done)
    pipe:connect(socket, done)
  end)
  if refusal then
    pipe:close()
    local cause = ('cannot use the socket %s: %s'):format(socket, refusal)
    return nil, { kind = 'unavailable', cause = cause }
  end
  local fields = { pipe = pipe, listener = listener, waiting = {}, last_id = 0, unfinished = {} }
  local self = setmetatable(fields, Connection)
  pipe:read_start(vim.schedule_wrap(function(_, chunk)
    if chunk then
      self:read(chunk)
    else
      self:close()
    end
  end))
  return self
end

--- Calls a method, in a task.
---@param method string
---@param params table
---@return any result
---@return debrief.Error? failure
function Connection:call(method, params)
  if self.pipe:is_closing() then
    return nil, LOST
  end
  self.last_id = self.last_id + 1
  local request = { jsonrpc = '2.0', id = self.last_id, method = method }
  request.params = next(params) and params or vim.empty_dict()
  return task.await(function(done)
    self.waiting[request.id] = done
    self.pipe:write(vim.json.encode(request) .. '\n')
  end)
end

---@package
---@param chunk string
function Connection:read(chunk)
  for position, piece in ipairs(vim.split(chunk, '\n', { plain = true })) do
    if position > 1 then
      local line = table.concat(self.unfinished)
      self.unfinished = {}
      self:receive(vim.json.decode(line, { luanil = { object = true } }))
    end
    table.insert(self.unfinished, piece)
  end
end

---@private
---@param message { id?: integer, method?: string, params: any, result: any, error?: table }
function Connection:receive(message)
  if message.method then
    self.listener.notified(message.method, message.params)
    return
  end
  -- A request that the daemon could not parse is answered without its id.
  local id = message.id or self.last_id
  local done = self.waiting[id]
  self.waiting[id] = nil
  if done then
    done(message.result, message.error and message.error.data)
  end
end

---@package
function Connection:close()
  if self.pipe:is_closing() then
    return
  end
  self.pipe:close()
  self.listener.closed()
  for _, done in pairs(self.waiting) do
    done(nil, LOST)
  end
end

return Connection
