import { expect, test } from "./support/fixtures";

const COMMAND = "Debrief: Replay prompt";

async function open(code, project, name) {
  await code.press("Control+p");
  await code.page.locator(".quick-input-box input").fill(project.path(name));
  await code.choice(name).first().click();
  await expect(code.page.locator(".tab.active")).toContainText(name);
}

/** Replays a request of these prompts and answers, and starts to edit it. */
async function edit(code, project, name, ...texts) {
  const messages = texts.map((content, at) => ({ role: at ? "assistant" : "user", content }));
  project.write(name, JSON.stringify({ messages }));
  project.ctl("config", "set", "replay.enabled", "true");
  await open(code, project, name);
  await expect.poll(() => code.offers(COMMAND)).toBe(true);
  await code.run(COMMAND);
  await expect(code.panel.locator("header")).toContainText(name);
  await code.panel.getByRole("button", { name: "Edit request" }).click();
}

function button(within, name) {
  return within.getByRole("button", { name, exact: true });
}

async function closeTab(code, name) {
  const tab = code.page.locator(".tab", { hasText: `Replayed prompt: ${name}` });
  await tab.click({ button: "middle" });
  await expect(tab).toBeHidden();
}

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
  const openFile = (name) => open(code, project, name);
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

test("editing a replay loses no section, draft or button", async ({ code, project }) => {
  await edit(code, project, "edits.json", "Long. ".repeat(300), "One.", "Two.", "Three.");
  const bubble = (text) => code.panel.locator(".bubble", { hasText: text });
  const [user, box] = [code.panel.locator(".bubble.user"), code.panel.getByRole("textbox")];

  // The second click comes once the next section's button is under the pointer.
  const { x, y } = await button(bubble("One."), "Delete").boundingBox();
  await code.page.mouse.click(x + 5, y + 5);
  await expect(bubble("One.")).toBeHidden();
  await button(bubble("Two."), "Delete").hover();
  await code.page.mouse.down({ clickCount: 2 });
  await code.page.mouse.up({ clickCount: 2 });

  await button(user, "Edit").click();
  await box.fill("Short.\nNow.");
  await button(user, "Save").click();
  await expect(user.locator(".text")).toHaveText("Short.\nNow.");
  await expect(code.panel.locator("header")).toContainText("1 edited · 1 deleted");

  await button(code.panel.locator("p", { hasText: "Deleted:" }), "Restore").click();
  await button(bubble("One."), "Edit").click();
  await box.fill("Unsaved.");
  await button(code.panel, "Undo").click();
  await expect(bubble("This section is not shown.")).toBeVisible();
  await expect(button(bubble("Two."), "Edit")).toBeVisible();

  await closeTab(code, "edits.json");
  await open(code, project, "edits.json");
  await code.run(COMMAND);
  await expect(box).toHaveValue("Unsaved.");
  await button(code.panel, "Save").click();
  await expect(code.panel.locator(".bubble .text")).toHaveText([
    /Short/,
    "Unsaved.",
    "Two.",
    "Three.",
  ]);
  await closeTab(code, "edits.json");
});

test("an emptied replay opens again, and none stands in for a malformed request", async ({
  code,
  project,
}) => {
  await edit(code, project, "single.json", "Alone.");
  await button(code.panel, "Delete").click();
  await expect(code.panel.getByText("every section is deleted")).toBeVisible();
  await closeTab(code, "single.json");
  await open(code, project, "single.json");
  await code.run(COMMAND);
  await button(code.toast("Every section"), "Restore the First").click();
  await expect(code.panel.locator(".bubble")).toContainText("Alone.");
  await closeTab(code, "single.json");

  for (const { id, file } of project.ctl("replay", "list").forks) {
    if (!file.endsWith("single.json")) project.ctl("replay", "rm", id);
  }
  project.write("broken.json", '{"messages": [{"role": "user", ');
  await open(code, project, "broken.json");
  await code.run(COMMAND);
  await expect(code.toast("Nothing to replay in broken.json")).toBeVisible();
  await expect(code.choice("Alone.")).toContainText("single.json");
  await code.page.keyboard.press("Escape");
  await expect(code.page.locator(".tab", { hasText: "Replayed prompt" })).toBeHidden();
  project.ctl("config", "set", "replay.enabled", "false");
});
