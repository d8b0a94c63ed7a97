import { canHideSkills, type ToolDescriptor } from './descriptor.js';
import { TOOLS } from './tools/index.js';

const yesNo = (value: unknown): string => (value ? 'yes' : 'no');

function skillsOf(tool: ToolDescriptor): string {
  const { under, path, undiscovered } = tool.skills;
  const place = undiscovered ? 'listed' : under === 'work' ? `\`${path}\`` : 'outside';
  return canHideSkills(tool) ? `${place}, switch` : place;
}

const INSTRUCTIONS = { 'each-start': 'system', 'new-session': 'system*', prompt: 'prompt*' };

const COLUMNS: Record<string, (tool: ToolDescriptor) => string> = {
  Tool: ({ label }) => label,
  Id: ({ id }) => `\`${id}\``,
  Command: ({ executable, minVersion }) => `\`${executable}\`${minVersion ? ` ≥ ${minVersion}` : ''}`,
  Proof: ({ testedVersion }) => (testedVersion ? `tested with version ${testedVersion}` : 'protocol only'),
  Protocol: ({ protocol }) => protocol.name,
  Warm: ({ protocol }) => yesNo(protocol.isLongLived),
  Instructions: ({ instructions }) => INSTRUCTIONS[instructions],
  Skills: skillsOf,
  MCP: ({ managedMcp, ownServers }) => (managedMcp && ownServers ? 'yes, switch' : yesNo(managedMcp)),
  Model: ({ managesModel, serviceTiers }) =>
    managesModel ? 'its own choice' : serviceTiers ? 'yes, with tiers' : 'yes',
  Thinking: ({ thinkingLevels }) =>
    Array.isArray(thinkingLevels) ? thinkingLevels.join(', ') : thinkingLevels ? 'by model' : 'no',
  Usage: ({ reportsUsage }) => (reportsUsage === undefined ? 'at the end' : reportsUsage ? 'each call' : 'no'),
  'API keys': ({ endpoints }) => (endpoints ? 'held' : 'visible'),
};

/** The docs' table of the tools, in Markdown. */
export function comparisonTable(): string {
  const columns = Object.entries(COLUMNS);
  const tools = TOOLS.toSorted((a, b) => a.label.localeCompare(b.label, 'en'));
  return [
    columns.map(([title]) => title),
    columns.map(() => '---'),
    ...tools.map((tool) => columns.map(([, cell]) => cell(tool))),
  ]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
