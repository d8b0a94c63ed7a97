import type { ToolDescriptor } from '../descriptor.js';
import { claude } from './claude.js';

export const TOOLS: ToolDescriptor[] = [claude];

export const toolById = (id: string): ToolDescriptor | undefined => TOOLS.find((tool) => tool.id === id);
