-- What each server last said of its verdict and its mission.
local M = {}

local statuses, steps = {}, {}

local function changed()
  vim.api.nvim_exec_autocmds("User", { pattern = "SergeantStatus", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

local function running(client_id)
  local mission = (statuses[client_id] or {}).mission
  return mission and mission.state == "running" and mission or nil
end

local function without_nulls(object)
  return vim.tbl_map(function(value)
    return value ~= vim.NIL and value or nil
  end, object)
end

function M.receive(_, status, context)
  local id = context.client_id
  local before = running(id)
  statuses[id] = without_nulls(status)
  local mission = statuses[id].mission
  if before and mission and mission.state ~= "running" then
    steps[id] = nil
    -- Missions that ended in other windows are announced too.
    if mission.state == "done" and mission.id == before.id then
      require("sergeant.reports").present(vim.lsp.get_client_by_id(id), mission.id)
    end
  end
  changed()
end

function M.advance(client_id, progress)
  local mission = running(client_id)
  if mission and mission.id == progress.token and progress.value.kind == "report" then
    steps[client_id] = progress.value.message
    changed()
  end
end

function M.forget(client_id)
  statuses[client_id], steps[client_id] = nil, nil
  changed()
end

--- @return string? description Nothing until the server has spoken.
function M.describe(client_id)
  local status, mission = statuses[client_id], running(client_id)
  if mission then
    return ("%s mission (%s)"):format(mission.mission, steps[client_id] or "starting")
  elseif not status then
    return nil
  end
  local counts = {}
  for _, severity in ipairs(require("sergeant.findings").SEVERITIES) do
    if (status.counts[severity] or 0) > 0 then
      table.insert(counts, ("%d %s"):format(status.counts[severity], severity))
    end
  end
  local tally = #counts > 0 and (" (%s)"):format(table.concat(counts, ", ")) or ""
  return (status.verdict or "INCOMPLETE") .. tally
end

function M.line()
  local client = vim.lsp.get_clients({ name = "sergeant", bufnr = 0 })[1]
  local description = client and M.describe(client.id)
  -- Some statusline plugins would evaluate what follows a percent sign.
  return description and "Sergeant: " .. description:gsub("%%", "") or ""
end

--- The servers that are running a mission.
function M.busy()
  return vim.tbl_filter(function(client)
    return running(client.id) ~= nil
  end, vim.lsp.get_clients({ name = "sergeant" }))
end

return M
