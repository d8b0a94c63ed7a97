import { Field, Optional, parse, skillConfig, skillDescription, skillName } from '@retinue/contracts';

class SkillHeading {
  @Field(skillName()) name!: string;
  @Optional(skillDescription()) description?: string;
  @Optional(skillConfig()) config?: object;
}

/** What a file's front matter supplies is held to the same limits as what a request does. */
export function assertStorable<Skill extends SkillHeading>(skill: Skill): Skill {
  const { name, description, config } = skill;
  return { ...skill, name: parse(SkillHeading, { name, description, config }).name };
}
