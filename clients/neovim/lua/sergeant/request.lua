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

--- A name that is no file is one of those that Sergeant ships.
local function fixtures(text)
  return vim.tbl_map(function(name)
    return vim.uv.fs_stat(vim.fs.abspath(name)) and file(name) or name
  end, names(text))
end

local SWITCHES = {
  staged = { staged = true },
  download = { download = true },
  nodownload = { download = false },
}

local READERS = {
  base = as_typed,
  pr = as_typed,
  diff = file,
  files = files,
  evidence = files,
  officers = names,
  fixtures = fixtures,
  clones = files,
}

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
    elseif SWITCHES[word] then
      request = vim.tbl_extend("force", request, SWITCHES[word])
    elseif not key and mission == "pull-request" and not request.pr then
      request.pr = word
    elseif not READERS[key] then
      -- The word is not repeated: a pasted URL may hold a password.
      return nil, "An argument is not known. See :help sergeant-arguments"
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
