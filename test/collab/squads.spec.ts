import { allPages } from '@retinue/client';
import { refusal, until } from '@retinue/testing';
import { at, EVERYONE, statuses, targets, to, useTeam } from './set-up.js';

const team = useTeam();

async function newSquad({ leader, member, by = team.ann } = {}) {
  leader ??= await team.agent();
  member ??= await team.agent({ ...EVERYONE, description: 'FOR-PEOPLE' });
  const { id } = await by.api.createSquad({
    name: 'Web',
    leader_id: leader.id,
    instructions: 'Ship small.',
    description: 'FOR-PEOPLE',
  });
  await by.api.addSquadMember({ squad_id: id, member_id: member.id, role: 'Writes tests.' });
  return { id, name: 'Web', squad_id: id, leader, member };
}

describe('a squad', () => {
  it('always has its leader as a member, who must be replaced before being removed', async () => {
    const { squad_id, leader, member } = await newSquad();
    const remove = ({ id }) => team.api.removeSquadMember({ squad_id, member_id: id });
    expect(await refusal(remove(leader))).toBe('squad_needs_leader');
    const next = await team.agent();
    await team.api.updateSquad({ squad_id, leader_id: next.id });
    await team.api.setSquadRole({ squad_id, member_id: member.id, role: 'Reviews.' });
    expect(await remove(leader)).toMatchObject({
      leader_name: next.name,
      instructions: 'Ship small.',
      members: [{ member_id: next.id }, { member_id: member.id, name: member.name, role: 'Reviews.' }],
    });
  });

  it('loses a person who leaves the workspace', async () => {
    const [{ squad_id }, person] = [await newSquad(), await team.stack.addPerson()];
    expect(
      (await team.api.addSquadMember({ squad_id, member_id: person.id, member_type: 'member' })).members,
    ).toHaveLength(3);
    await team.admin.api.removeMember({ user_id: person.id });
    await until('the person to go', async () => (await team.api.getSquad({ squad_id })).members.length === 2);
  });

  it("widens nobody's Access: not to add an agent, to reach its leader, or to be delegated to", async () => {
    const annsOwn = await team.agent({});
    expect(await refusal(newSquad({ member: annsOwn, by: team.bo }))).toBe('invocation_not_allowed');

    const closed = await newSquad({ leader: annsOwn, by: team.admin });
    for (const by of [team.bo, team.admin]) {
      expect(await refusal(team.issue(to(closed, 'squad'), by))).toBe('invocation_not_allowed');
      expect(statuses(await team.comment(await team.issue(), at(closed, 'squad'), { by }))).toEqual([
        'invocation_not_allowed',
      ]);
      expect((await by.api.getSquad({ squad_id: closed.id })).can_run).toBe(false);
    }
    const leader = await team.take(await team.issue(to(await newSquad({ member: annsOwn }), 'squad'), team.bo));
    expect(statuses(await leader.comment(at(annsOwn)))).toEqual(['invocation_not_allowed']);
  });

  it('is archived for good, and its issues go to its leader', async () => {
    const squad = await newSquad();
    const { squad_id } = squad;
    const issue = await team.issue({ ...to(squad, 'squad'), no_start: true });
    expect(issue.assignee_name).toBe('Web');
    expect(await team.api.archiveSquad({ squad_id })).toMatchObject({
      archived_at: expect.any(String),
      can_edit: false,
    });
    expect(await team.api.getIssue({ issue_id: issue.id })).toMatchObject(to(squad.leader));
    expect((await allPages(team.api.listSquads)).map(({ id }) => id)).not.toContain(squad_id);
    expect(await refusal(team.api.updateSquad({ squad_id, name: 'Back' }))).toBe('squad_not_found');
    expect(await refusal(team.issue(to(squad, 'squad')))).toBe('squad_not_found');
    expect(await team.runs(issue)).toEqual([]);
  });
});

describe("a squad's leader", () => {
  it('alone is queued, with the rules, the instructions and a roster that holds no description', async () => {
    const squad = await newSquad();
    const archived = await team.agent();
    await team.api.addSquadMember({ squad_id: squad.id, member_id: archived.id });
    await team.api.archiveAgent({ agent_id: archived.id });
    const issue = await team.issue(to(squad, 'squad'));
    const run = await team.take(issue);
    expect(await team.runs(issue)).toMatchObject([{ agent_id: squad.leader.id }]);
    expect(run.instructions).toMatch(/# Leading a squad[^]*Roster of Web[^]*Ship small\./);
    expect(run.instructions).toContain(`- ${at(squad.member)} (agent): Writes tests.`);
    expect(run.prompt).toContain('Assigned to: your squad');
    expect(run.instructions + run.prompt).not.toMatch(new RegExp(`FOR-PEOPLE|${archived.id}`));
  });

  it("delegates, and is woken by a member's plain comment or final output, and by a person's, but not by its own", async () => {
    const squad = await newSquad();
    const issue = await team.issue(to(squad, 'squad'));
    const first = await team.take(issue);
    const member = await team.take(await first.comment(`${at(squad.member)} Write the test.`));
    expect(member.instructions).not.toContain('Leading a squad');
    expect(targets(await first.comment('Delegated.'))).toEqual([]);
    await first.api.recordSquadActivity({ issue_id: issue.id, outcome: 'action', reason: 'Needs a test.' });
    await first.finish();
    expect(await refusal(member.api.recordSquadActivity({ issue_id: issue.id, outcome: 'action' }))).toBe('forbidden');

    await member.finish('The test is written.');
    const second = await team.take(await until('the leader to be woken', async () => (await team.runs(issue))[2]));
    expect(second).toMatchObject({
      agent_id: squad.leader.id,
      instructions: first.instructions,
      session_id: first.session,
    });
    expect(second.prompt).toContain('for_you>\nThe test is written.');
    await second.api.updateIssue({ issue_id: issue.id, status: 'in_review' });
    await second.api.recordSquadActivity({ issue_id: issue.identifier, outcome: 'no_action' });
    await second.finish('Nothing to add.');
    await team.settled();
    expect(JSON.stringify(await team.comments(issue))).not.toContain('Nothing to add.');
    expect((await team.bo.api.listSquadActivity({ issue_id: issue.id })).items).toMatchObject([
      { task_id: second.id, outcome: 'no_action' },
      { task_id: first.id, outcome: 'action', reason: 'Needs a test.', squad_name: 'Web' },
    ]);
    expect(targets(await team.comment(issue, 'Thanks. One more thing.'))).toEqual([squad.id]);
    await until(
      'the audit record',
      async () => (await team.admin.api.listAudit({ action: 'squad.activity_recorded' })).items.length === 2,
    );
  });

  it("that is only mentioned runs once, stays the leader in that thread, and leaves the issue's status alone", async () => {
    const [squad, issue] = [await newSquad(), await team.issue()];
    const comment = await team.comment(issue, `${at(squad.leader)} ${at(squad, 'squad')}`);
    expect([statuses(comment), (await team.runs(issue)).length]).toEqual([['queued', 'queued'], 1]);
    const first = await team.take(comment);
    expect(await refusal(first.api.updateIssue({ issue_id: issue.id, status: 'done' }))).toBe('forbidden');
    const answer = await first.comment('Which page?');
    await first.finish();
    const second = await team.take(await team.comment(issue, 'Login.', { parent: answer }));
    expect([first.instructions.includes('Leading a squad'), second.instructions]).toEqual([true, first.instructions]);
  });
});
