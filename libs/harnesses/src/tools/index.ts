import type { LaunchableTool, ToolDescriptor } from '../descriptor.js';
import { ACP_TOOLS } from './acp-tools.js';
import { claude } from './claude.js';
import { OTHER_TOOLS } from './other-tools.js';

export const TOOLS: ToolDescriptor[] = [claude, ...OTHER_TOOLS, ...ACP_TOOLS];

export const LAUNCHABLE_TOOLS = TOOLS.filter((tool): tool is LaunchableTool => tool.launcher !== undefined);

export const toolById = (id: string): ToolDescriptor | undefined => TOOLS.find((tool) => tool.id === id);
