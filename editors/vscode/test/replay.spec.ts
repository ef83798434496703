import { expect, test } from "./support/fixtures";

const COMMAND = "Debrief: Replay prompt";

test("replay is offered only when enabled, and shows an edited request", async ({
  code,
  project,
}) => {
  const question = "Why <b>this</b>? [run](command:workbench.action.showCommands)";
  const call = {
    id: "c1",
    type: "function",
    function: { name: "read_file", arguments: '{"path":"a.ts"}' },
  };
  const messages = [
    { role: "system", content: `${"Be careful. ".repeat(40)}The last rule.` },
    { role: "user", content: question },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "c1", content: "export {};" },
    { role: "assistant", content: "It is empty." },
  ];
  const request = JSON.stringify({ model: "a-model", messages });
  project.write("request.json", request);
  const openFile = async (name) => {
    await code.press("Control+p");
    await code.page.locator(".quick-input-box input").fill(project.path(name));
    await code.choice(name).first().click();
    await expect(code.page.locator(".tab.active")).toContainText(name);
  };
  await openFile("request.json");
  expect(await code.offers(COMMAND)).toBe(false);

  project.ctl("config", "set", "replay.enabled", "true");
  await expect.poll(() => code.offers(COMMAND)).toBe(true);
  await openFile("README.md");
  await expect.poll(() => code.offers(COMMAND)).toBe(false);
  await openFile("request.json");
  await code.page.locator(".sidebar .pane", { hasText: "Traces" }).hover();
  await code.page.locator(".sidebar").getByRole("button", { name: "Replay prompt" }).click();

  const heading = code.panel.getByRole("heading", { name: "Replayed prompt" });
  await expect(heading).toBeVisible();
  const [fork] = project.ctl("replay", "list").forks;
  expect(await heading.getAttribute("title")).toContain(
    `Session ${fork.sessionId}\nRequest ${fork.requestId}`,
  );
  const [system, user, tool] = ["system", "user", "tool"].map((kind) =>
    code.panel.locator(`.bubble.${kind}`),
  );
  await expect(user).toContainText(question);
  await expect(tool).toContainText(/replayed.*read_file.*a\.ts.*export \{\};/s);
  await expect(system).not.toContainText("The last rule.");
  await system.getByRole("button", { name: "View replayed prompt" }).click();
  await expect(system).toContainText("The last rule.");
  await system.getByRole("button", { name: "Collapse" }).click();
  await expect(system).not.toContainText("The last rule.");

  await code.panel.getByRole("button", { name: "Edit request" }).click();
  await user.getByRole("button", { name: "Edit", exact: true }).click();
  await user.getByRole("textbox").fill("Why that?");
  await user.getByRole("button", { name: "Save" }).click();
  await expect(user.locator(".chip")).toHaveText("Edited");
  await expect(user.locator(".text")).toHaveText("Why that?");
  await expect(system.getByRole("button", { name: "Delete" })).toBeHidden();
  const last = code.panel.locator(".bubble", { hasText: "It is empty." });
  await last.getByRole("button", { name: "Delete" }).click();
  await expect(last).toBeHidden();
  await expect(code.panel.locator("header")).toContainText("1 edited · 1 deleted");
  await code.panel.getByRole("button", { name: "Undo" }).click();
  await expect(last).toBeVisible();
  expect(project.read("request.json")).toBe(request);

  project.ctl("config", "set", "replay.enabled", "false");
  await expect(code.page.locator(".tab", { hasText: "Replayed prompt" })).toBeHidden();
  await expect.poll(() => code.offers(COMMAND)).toBe(false);
});
