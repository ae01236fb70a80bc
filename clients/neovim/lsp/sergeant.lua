local status = require("sergeant.status")

-- With no `filetypes` it attaches to every kind of file, since a secret can be in any of them.
return {
  cmd = { require("sergeant.server").program() },
  root_markers = {
    ".git",
    {
      "sergeant.toml", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile",
      "manage.py", "package.json", "deno.json", "go.mod", "pom.xml", "build.gradle",
      "build.gradle.kts",
    },
  },
  -- Neovim would start a server for help pages too. With no folder given, the markers decide.
  root_dir = function(buffer, start)
    if vim.bo[buffer].buftype == "" then
      start()
    end
  end,
  init_options = { client = "neovim" },
  handlers = { ["sergeant/status"] = status.receive },
  on_exit = vim.schedule_wrap(function(_, _, client_id)
    status.forget(client_id)
    -- Neovim clears only attached buffers, and findings are in closed files too.
    vim.diagnostic.reset(vim.lsp.diagnostic.get_namespace(client_id))
  end),
}
