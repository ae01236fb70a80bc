// Builds sergeant-VERSION.vsix, carrying the wheel that is named, or else one built here.
import { build } from "esbuild";
import { createVSIX } from "@vscode/vsce";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import process from "node:process";

const given = process.argv[2] && path.resolve(process.env.INIT_CWD ?? "", process.argv[2]);
process.chdir(path.join(import.meta.dirname, ".."));
const { version } = JSON.parse(fs.readFileSync("package.json", "utf8"));
fs.rmSync("dist", { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: ["src/extension.ts", "src/install.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});

const bundled = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
);
const licences = [...new Set(bundled)].sort().map((folder) => {
  const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${path.basename(folder)}\n\n${fs.readFileSync(path.join(folder, file), "utf8")}`;
});
licences.unshift(fs.readFileSync("../../LICENSE", "utf8"));
fs.writeFileSync("dist/LICENSES.txt", licences.join(`\n${"-".repeat(80)}\n\n`));

if (given) {
  fs.copyFileSync(given, path.join("dist", path.basename(given)));
} else {
  const python = process.platform === "win32" ? "py" : "python3";
  const wheel = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", "../.."];
  execFileSync(python, wheel, { stdio: "inherit" });
}
if (!fs.existsSync(`dist/sergeant_lsp-${version}-py3-none-any.whl`)) {
  process.stderr.write(`The wheel is not version ${version}, which package.json names.\n`);
  process.exit(1);
}

await createVSIX({ dependencies: false, allowMissingRepository: true, skipLicense: true });
