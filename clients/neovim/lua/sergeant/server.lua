-- Finding the server's program, and sending it commands.
local M = {}

local PATIENCE_MS = 15000
local STOP_PATIENCE_MS = 3000

M.INSTALL_ADVICE = "Install it from a clone or a release's wheel: see :help sergeant-install"

function M.say(message, level)
  vim.notify("Sergeant: " .. message, level or vim.log.levels.INFO)
end

function M.complain(message)
  M.say(message, vim.log.levels.ERROR)
end

--- The program on PATH, else the one in `.venv` of the clone that holds this plugin.
function M.program()
  local here = vim.fs.abspath(debug.getinfo(1, "S").source:sub(2))
  local clone = vim.fn.fnamemodify(vim.uv.fs_realpath(here) or here, ":h:h:h:h:h")
  local own = vim.fn.has("win32") == 1 and "Scripts/sergeant-lsp.exe" or "bin/sergeant-lsp"
  own = vim.fs.joinpath(clone, ".venv", own)
  local is_own = vim.fn.executable("sergeant-lsp") == 0 and vim.fn.executable(own) == 1
  return is_own and own or "sergeant-lsp"
end

function M.clients(buffer)
  -- The private filter is the only way to see one that is still starting.
  local all = vim.lsp.get_clients({ name = "sergeant", bufnr = buffer, _uninitialized = true })
  return vim.tbl_filter(function(client)
    return not client:is_stopped()
  end, all)
end

--- In the quickfix list or a report, the user means the file that they came from.
local function meant_buffer()
  for _, buffer in ipairs({ vim.fn.bufnr(), vim.fn.winbufnr(vim.fn.winnr("#")) }) do
    if buffer > 0 and vim.bo[buffer].buftype == "" then
      return buffer
    end
  end
end

--- For a buffer that the server is not attached to, such as the empty one at start-up.
local function start(path)
  local config = vim.deepcopy(vim.lsp.config.sergeant)
  if type(config.cmd) == "table" and vim.fn.executable(config.cmd[1]) == 0 then
    return nil, ("%s was not found. %s"):format(config.cmd[1], M.INSTALL_ADVICE)
  end
  if type(config.root_dir) ~= "string" then
    config.root_dir = vim.fs.root(path, config.root_markers) or vim.fn.getcwd()
  end
  local id = vim.lsp.start(config, { attach = false })
  return id and vim.lsp.get_client_by_id(id)
end

--- @class sergeant.Place
--- @field client vim.lsp.Client
--- @field uri string The file that is meant, else its workspace.
--- @field path? string

--- @return sergeant.Place? place
--- @return string? problem
function M.place(buffer)
  buffer = buffer or meant_buffer()
  local name = buffer and vim.api.nvim_buf_get_name(buffer) or ""
  local path = (vim.uv.fs_stat(name) or {}).type == "file" and name or nil
  local client, problem = buffer and M.clients(buffer)[1], nil
  local uri = (client or path) and vim.uri_from_bufnr(buffer)
  if not client then
    client, problem = start(path or vim.fn.getcwd())
  end
  vim.wait(PATIENCE_MS, function()
    return not client or client.initialized or client:is_stopped()
  end, 10)
  if not client or not client.initialized or client:is_stopped() then
    return nil, problem or "The server did not start. Run :checkhealth sergeant"
  end
  return { client = client, uri = uri or vim.uri_from_fname(client.root_dir), path = path }
end

local function command(name, argument)
  return { command = "sergeant." .. name, arguments = { argument } }
end

--- A refusal is shown, and `on_answer` is then not called.
function M.send(client, name, argument, on_answer)
  client:request("workspace/executeCommand", command(name, argument), function(refusal, answer)
    if refusal then
      M.complain(refusal.message)
    elseif on_answer then
      on_answer(answer)
    end
  end)
end

--- One of the server's lists, at once, for completion. It is empty if there is no answer.
function M.list(name)
  local place = M.place()
  local asked = place and command(name, { uri = place.uri })
  local reply = place and place.client:request_sync("workspace/executeCommand", asked, 2000)
  return reply and reply.result or {}
end

function M.restart()
  local clients = M.clients()
  vim.lsp.enable("sergeant", false)
  for _, client in ipairs(clients) do
    client:stop()
    local has_gone = vim.wait(STOP_PATIENCE_MS, function()
      return vim.lsp.get_client_by_id(client.id) == nil
    end, 10)
    if not has_gone then
      client:stop(true)
    end
  end
  vim.lsp.enable("sergeant")
  local place, problem = M.place()
  if place then
    M.say("Restarted.")
  else
    M.complain(problem)
  end
end

return M
