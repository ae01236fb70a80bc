-- Missions' reports, as Markdown in a window or as the quickfix list.
local findings = require("sergeant.findings")
local server = require("sergeant.server")

local M = {}

local NAME = "sergeant://report"
local ABOUT_SERGEANT = { ide = true, battle = true }

local function verdict_of(report)
  return type(report.verdict) == "string" and report.verdict or "INCOMPLETE"
end

--- A report's paths start at the server's root. That is Neovim's, except where Neovim found none or
--- took a home folder that tracks its dot-files.
local function resolver(place)
  local roots = { place.client.root_dir }
  for folder in vim.fs.parents(place.path or vim.fs.joinpath(vim.fn.getcwd(), "_")) do
    table.insert(roots, folder)
  end
  local is_home = roots[1] == vim.fs.normalize(vim.uv.os_homedir() or "")
  roots = place.client.root_dir and not is_home and { roots[1] } or roots
  return function(path)
    local root = vim.iter(roots):find(function(folder)
      return vim.uv.fs_stat(vim.fs.joinpath(folder, path)) ~= nil
    end)
    return vim.fs.joinpath(root or roots[1], path)
  end
end

local function list(place, report)
  local title = ("%s mission, %s"):format(report.mission, verdict_of(report))
  findings.show(title, findings.of_report(report, resolver(place)))
end

local function report_buffer()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(buffer) == NAME and vim.api.nvim_buf_is_loaded(buffer) then
      return buffer
    end
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, NAME)
  -- A report quotes reviewed code, which must not set options.
  vim.bo[buffer].modeline = false
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].filetype = "markdown"
  return buffer
end

local function display(markdown)
  local buffer = report_buffer()
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(markdown, "\n", { trimempty = true }))
  vim.bo[buffer].modifiable = false
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, false, { split = "below", win = -1 })
  end
  vim.api.nvim_win_set_cursor(window, { 1, 0 })
  return window
end

function M.open(place, id)
  local which = { uri = place.uri, id = id, format = "markdown" }
  server.send(place.client, "report.get", which, function(markdown)
    vim.api.nvim_set_current_win(display(markdown))
  end)
end

function M.quickfix(place, id)
  server.send(place.client, "report.get", { uri = place.uri, id = id }, function(report)
    if #report.findings == 0 then
      return server.say(("The report is %s, with no findings."):format(verdict_of(report)))
    end
    list(place, report)
  end)
end

function M.pick(place)
  server.send(place.client, "report.list", { uri = place.uri }, function(labels)
    if #labels == 0 then
      return server.say("There is no report yet: no mission has finished.")
    end
    local function describe(label)
      local has_problem = type(label.problem) == "string"
      local about = has_problem and label.problem or label.mission .. ": " .. verdict_of(label)
      return ("%s  %s"):format(label.id, about)
    end
    vim.ui.select(labels, { prompt = "Which report?", format_item = describe }, function(label)
      if label then
        M.open(place, label.id)
      end
    end)
  end)
end

--- The user may be typing, so the cursor stays where it is.
local function quietly(show)
  if vim.fn.getcmdwintype() == "" then
    vim.api.nvim_win_call(0, show)
  end
end

--- When a mission ends: its findings, and the report if they alone do not explain the verdict.
function M.present(client, id)
  local path = vim.api.nvim_buf_get_name(0)
  local place = { client = client, path = vim.uv.fs_stat(path) and path or nil }
  server.send(client, "report.get", { id = id }, function(report)
    local is_review = not ABOUT_SERGEANT[report.mission]
    -- A clean review empties the last one's list.
    local shown = vim.fn.getqflist({ title = true }).title
    if is_review and (#report.findings > 0 or shown:match("^Sergeant: %S+ mission, ")) then
      quietly(function()
        list(place, report)
      end)
    end
    if not is_review or #report.gate > 0 or not report.complete then
      server.send(client, "report.get", { id = id, format = "markdown" }, function(markdown)
        quietly(function()
          display(markdown)
        end)
      end)
    end
  end)
end

return M
