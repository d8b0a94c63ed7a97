export * from './dotenv.js';
export * from './mcp.js';
export { findSkills, readSkillEntries } from './skill-entries.js';
export * from './skill-entry.js';
export * from './skill-folder.js';
export { readSkillMarkdown, withSkillName } from './skill-markdown.js';
export * from './skill-upload.js';
export { assertSkillFits, SKILL_LIMITS, skillPath, type SkillBundle, type SkillFile } from './skill.js';
