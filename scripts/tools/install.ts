// Installs into ./.tools every pinned tool that is neither there nor on PATH in a suitable version.
// With the argument "start", it leaves out those that only the tests use.
import { repairCfnLint } from './cfn-lint';
import { installPackages } from './conda';
import { findTool, type ToolName, TOOLS, TOOLS_PREFIX } from './tools';

const isWanted = (name: ToolName): boolean => process.argv[2] !== 'start' || !('onlyForTests' in TOOLS[name]);
const missing = (Object.keys(TOOLS) as ToolName[]).filter((name) => isWanted(name) && !findTool(name));
if (missing.length > 0) installPackages(TOOLS_PREFIX, [...new Set(missing.map((name) => TOOLS[name].spec))]);
repairCfnLint();
