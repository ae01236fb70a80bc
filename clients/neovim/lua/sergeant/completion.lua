-- Completion for :Sergeant. Missions, officers and reports come from the server.
local server = require("sergeant.server")

local M = {}

local COMPARING = { "changes", "changes-or-repository", "release" }
local OF_PATHS = { "files", "evidence", "diff", "fixtures", "clones" }

local function field(name, objects)
  return vim.tbl_map(function(object)
    return object[name]
  end, objects)
end

local function officers(missions)
  local known = {}
  for _, mission in ipairs(missions) do
    for _, officer in ipairs(type(mission.officers) == "table" and mission.officers or {}) do
      known[officer] = true
    end
  end
  return vim.fn.sort(vim.tbl_keys(known))
end

--- Listed directly: Vim's own completion would run what the user typed between backticks.
local function paths(typed)
  local folder = typed:gsub("\\([\\ ])", "%1"):match("^.*/") or ""
  local found, listing = {}, vim.uv.fs_scandir(vim.fs.abspath(folder == "" and "." or folder))
  while listing do
    local name, kind = vim.uv.fs_scandir_next(listing)
    if not name then
      break
    end
    table.insert(found, vim.fn.escape(folder .. name, " \\") .. (kind == "directory" and "/" or ""))
  end
  return found
end

local function keys(mission)
  if mission.scope == "installation" then
    return mission.name == "battle" and { "clones=", "download", "fixtures=", "nodownload" } or {}
  end
  local found = { "instruction=", "evidence=" }
  if #mission.gate == 0 and mission.scope ~= "release" then
    vim.list_extend(found, { "files=", "officers=" })
  end
  if vim.list_contains(COMPARING, mission.scope) then
    local others = mission.scope == "release" and {} or { "staged", "pr=", "diff=" }
    vim.list_extend(found, { "base=", unpack(others) })
  end
  return vim.fn.sort(found)
end

local function arguments(name, lead)
  local missions = server.list("mission.list")
  local key = lead:match("^(%a+)=")
  if not key then
    local mission = vim.iter(missions):find(function(it)
      return it.name == name
    end)
    return mission and keys(mission) or {}
  end
  local before = lead:match("^.*,") or key .. "="
  local is_path = vim.list_contains(OF_PATHS, key)
  local values = key == "officers" and officers(missions) or is_path and paths(lead:sub(#before + 1))
  return vim.tbl_map(function(value)
    return before .. value
  end, values or {})
end

local function candidates(words, lead)
  local subcommands = require("sergeant.command").SUBCOMMANDS
  local first = words[1]
  if not first then
    local missions = field("name", server.list("mission.list"))
    return vim.list_extend(vim.tbl_filter(function(name)
      return not subcommands[name]
    end, missions), vim.fn.sort(vim.tbl_keys(subcommands)))
  elseif first == "mission" then
    return words[2] and arguments(words[2], lead) or field("name", server.list("mission.list"))
  elseif (first == "report" or first == "quickfix") and #words == 1 then
    return vim.list_extend({ "latest", "previous" }, field("id", server.list("report.list")))
  end
  return subcommands[first] and {} or arguments(first, lead)
end

function M.complete(lead, line, cursor)
  local typed = line:sub(1, cursor - #lead):match("Se%a*!?%s+(.*)$") or ""
  if typed:find("%sinstruction=") then
    return {}
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates(vim.split(typed, "%s+", { trimempty = true }), lead))
end

return M
