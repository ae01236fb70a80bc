-- Reads `:Sergeant MISSION key=value ...` as the server's mission request.
local M = {}

local function as_typed(text)
  return text
end

local function names(text)
  return vim.split(text, ",", { trimempty = true })
end

--- From Neovim's current folder, which need not be the workspace's root.
local function file(text)
  return vim.uri_from_fname(vim.fs.normalize(vim.fs.abspath(text), { expand_env = false }))
end

local function files(text)
  return vim.tbl_map(file, vim.uv.fs_stat(vim.fs.abspath(text)) and { text } or names(text))
end

local READERS = {
  base = as_typed,
  pr = as_typed,
  diff = file,
  files = files,
  evidence = files,
  officers = names,
}

local USAGE = "Give staged, base=, pr=, diff=, files=, evidence=, officers= or instruction=."

--- `words` follow the mission's name, and `line` holds them as they were typed.
--- @return table? request
--- @return string? problem
function M.read(mission, words, line)
  local request = { mission = mission }
  for _, word in ipairs(words) do
    local key, value = word:match("^(%a+)=(.*)$")
    if key == "instruction" then
      request.instruction = line:match("%sinstruction=(.*)$")
      break
    elseif word == "staged" then
      request.staged = true
    elseif not key and mission == "pull-request" and not request.pr then
      request.pr = word
    elseif not READERS[key] then
      -- The word is not repeated: a pasted URL may hold a password.
      return nil, "An argument is not known. " .. USAGE
    elseif value == "" then
      return nil, key .. "= needs a value."
    elseif type(request[key]) == "table" then
      vim.list_extend(request[key], READERS[key](value))
    elseif request[key] then
      return nil, key .. "= is given twice."
    else
      request[key] = READERS[key](value)
    end
  end
  return request
end

return M
