import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Question, Questions, RuntimeSkill } from '@retinue/contracts';
import type { Link } from '../link/link.js';
import type { RunContext } from '../runs/run-context.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { machineFiles } from '../tool-settings/machine-files.js';
import { ownServersOf } from '../tool-settings/own-servers.js';
import { ownSkillsOf, skillFoldersIn } from '../tool-settings/own-skills.js';
import { check } from './check.js';
import { listModels } from './models.js';

const PART_LENGTH = 512 * 1024;

/** Loaded when first needed, as most daemons are never asked. */
const formats = () => import('@retinue/formats');

/** One that cannot be read is still listed. Importing it then says what is wrong. */
async function describeSkill(root: string, name: string): Promise<RuntimeSkill> {
  const { readSkillMarkdown, SKILL_LIMITS } = await formats();
  const file = join(root, name, 'SKILL.md');
  try {
    const stats = await stat(file);
    const text = stats.isFile() && stats.size <= SKILL_LIMITS.fileBytes ? await readFile(file, 'utf8') : '';
    return { name, description: readSkillMarkdown(text, name).description.slice(0, 1_000).toWellFormed() };
  } catch {
    return { name, description: '' };
  }
}

const ANSWERS: {
  [About in keyof Questions]: (
    tool: InstalledTool,
    question: Question,
    context: RunContext,
  ) => Promise<Questions[About]>;
} = {
  models: async (tool, _, { machine }) => ({ models: await listModels(tool, machine.sandbox) }),

  check: async (tool, question, context) => ({ findings: await check(question.check!, tool, context) }),

  async mcp_servers(tool, _, { machine: { sandbox } }) {
    const { transportOf } = await formats();
    return {
      servers: ownServersOf(tool, machineFiles(tool, sandbox)).map(({ name, config, enabled }) => ({
        name,
        enabled,
        transport: transportOf(config),
      })),
    };
  },

  async skills(tool) {
    const root = ownSkillsOf(tool);
    const skills: RuntimeSkill[] = [];
    for (const name of skillFoldersIn(root)) skills.push(await describeSkill(root, name));
    return { skills };
  },

  async packed_skill(tool, { skill = '' }) {
    const root = ownSkillsOf(tool);
    if (!skillFoldersIn(root).includes(skill)) throw new Error('it has no such skill.');
    const { packSkill, readSkillFolder } = await formats();
    return { archive: (await packSkill(await readSkillFolder(join(root, skill), 'the skill'))).toString('base64') };
  },
};

/** Answers the server's question about one of this machine's tools. */
export async function answer(question: Question, context: RunContext, link: Link): Promise<void> {
  const tool = context.machine.tool(question);
  const reply = await (
    tool
      ? ANSWERS[question.about](tool, question, context)
      : Promise.reject(new Error('the tool is no longer installed.'))
  ).catch(({ message }: Error) => ({ error: message }));
  const text = JSON.stringify(reply);
  for (let at = 0; at < text.length; at += PART_LENGTH) {
    link.send(`answer.${question.id}`, {
      text: text.slice(at, at + PART_LENGTH),
      last: at + PART_LENGTH >= text.length,
    });
  }
}
