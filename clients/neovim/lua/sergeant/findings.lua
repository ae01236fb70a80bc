-- Findings and their traces, as entries of the quickfix list.
local server = require("sergeant.server")

local M = {}

M.SEVERITIES = { "critical", "high", "medium", "low", "info" }

local TYPES = { critical = "E", high = "E", medium = "W", low = "I", info = "N" }
local DIAGNOSTIC_TYPES = { "E", "W", "I", "N" }

--- Neovim counts a closed file's columns in its raw bytes, which a byte-order mark makes wrong.
local function load_if_marked(uri)
  local file = io.open(vim.uri_to_fname(uri), "rb")
  if file then
    local first = file:read(1)
    file:close()
    if first and first:byte() >= 0xEF then
      pcall(vim.fn.bufload, vim.uri_to_bufnr(uri))
    end
  end
end

--- Entries in the order given. Each of `spots` is a location with a `text`.
local function entries(spots, encoding)
  for _, spot in ipairs(spots) do
    load_if_marked(spot.uri)
  end
  local by_spot = {}
  for _, item in ipairs(vim.lsp.util.locations_to_items(spots, encoding)) do
    by_spot[item.user_data] = item
  end
  return vim.tbl_map(function(spot)
    local item = by_spot[spot]
    item.text, item.type, item.user_data = spot.text, spot.type, spot.user_data
    return item
  end, spots)
end

--- What dismissing and tracing need travels in the entry's `user_data`.
local function carried(id, trace, encoding)
  return { sergeant = { id = id, trace = trace, encoding = encoding } }
end

local function entry_of(diagnostic)
  local sent = diagnostic.user_data.lsp
  local trace = vim.tbl_map(function(step)
    return { uri = step.location.uri, range = step.location.range, text = step.message }
  end, sent.relatedInformation or {})
  return {
    bufnr = diagnostic.bufnr,
    lnum = diagnostic.lnum + 1,
    col = diagnostic.col + 1,
    end_lnum = diagnostic.end_lnum + 1,
    end_col = diagnostic.end_col + 1,
    type = DIAGNOSTIC_TYPES[diagnostic.severity],
    text = ("%s: %s"):format(diagnostic.code, diagnostic.message),
    user_data = carried(sent.data.id, trace, diagnostic.encoding),
  }
end

local function diagnostics(buffer, line)
  local found = {}
  for _, client in ipairs(server.clients()) do
    local namespace = vim.lsp.diagnostic.get_namespace(client.id)
    for _, diagnostic in ipairs(vim.diagnostic.get(buffer, { namespace = namespace, lnum = line })) do
      table.insert(found, vim.tbl_extend("keep", diagnostic, { encoding = client.offset_encoding }))
    end
  end
  table.sort(found, function(a, b)
    if a.severity ~= b.severity then
      return a.severity < b.severity
    elseif a.bufnr ~= b.bufnr then
      return vim.api.nvim_buf_get_name(a.bufnr) < vim.api.nvim_buf_get_name(b.bufnr)
    end
    return a.lnum < b.lnum or (a.lnum == b.lnum and a.col < b.col)
  end)
  return found
end

--- Those on show, in open and closed files, the worst first.
function M.live()
  return vim.tbl_map(entry_of, diagnostics())
end

local function worst_first(found)
  local sorted = {}
  for _, severity in ipairs(M.SEVERITIES) do
    vim.list_extend(sorted, vim.tbl_filter(function(finding)
      return finding.severity == severity
    end, found))
  end
  return sorted
end

--- `file_of` gives the file that one of the report's paths names.
function M.of_report(report, file_of)
  local function spot(at, text)
    local range = {
      start = { line = math.max(at.line - 1, 0), character = math.max(at.column - 1, 0) },
      ["end"] = { line = math.max(at.endLine - 1, 0), character = math.max(at.endColumn - 1, 0) },
    }
    return { uri = vim.uri_from_fname(file_of(at.path)), range = range, text = text }
  end
  local spots = vim.tbl_map(function(finding)
    local trace = vim.tbl_map(function(step)
      return spot(step, step.note)
    end, finding.trace)
    local is_counted = finding.standing ~= "refuted" and finding.standing ~= "advisory"
    local label = is_counted and "" or (" (%s, not counted)"):format(finding.standing)
    local found = spot(finding, ("%s%s: %s"):format(finding.rule, label, finding.message))
    found.type = is_counted and TYPES[finding.severity] or "N"
    found.user_data = carried(finding.id, trace, "utf-32")
    return found
  end, worst_first(report.findings))
  return entries(spots, "utf-32")
end

--- Adds a list, so that :colder brings back the one before.
function M.show(title, items)
  vim.fn.setqflist({}, " ", { title = "Sergeant: " .. title, items = items })
  vim.cmd("botright cwindow")
end

local function under_cursor()
  local line = vim.fn.line(".")
  if vim.bo.buftype ~= "quickfix" then
    return vim.tbl_map(entry_of, diagnostics(0, line - 1))
  end
  local item = vim.fn.win_gettype() == "quickfix" and vim.fn.getqflist()[line]
  return item and type(item.user_data) == "table" and item.user_data.sergeant and { item } or {}
end

--- Calls `act` with the finding on the cursor's line, in a file or the quickfix list.
function M.with_chosen(act)
  local function take(item)
    if item then
      act(item.user_data.sergeant, item)
    end
  end
  local items = under_cursor()
  if #items == 0 then
    server.complain("There is no finding on this line.")
  elseif #items == 1 then
    take(items[1])
  else
    local function label(item)
      return (item.text:gsub("%c", " "))
    end
    vim.ui.select(items, { prompt = "Which finding?", format_item = label }, take)
  end
end

function M.trace()
  M.with_chosen(function(finding, item)
    if #finding.trace == 0 then
      server.say("This finding has no trace.")
    else
      M.show(item.text, entries(finding.trace, finding.encoding))
    end
  end)
end

return M
