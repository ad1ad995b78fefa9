import { Bot, MessagesSquare, Send, User, Workflow } from "lucide-react";
import { memo, useState } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../api/client";
import { useIdempotencyKey } from "../api/idempotency";
import { useAction } from "../api/queries";
import { NameField, useSignature } from "../inbox/person";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Field } from "../ui/Field";
import { Folded } from "../ui/Folded";
import { shortId } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Empty, ErrorNote, Loaded } from "../ui/states";
import { Time } from "../ui/time";
import { Value } from "../values/Value";
import styles from "./Conversation.module.css";
import { useMessages } from "./messages";

/** A message may hold 16 MiB. One longer than this is shown in parts. */
const LONGEST_WHOLE = 50_000;

export function Conversation({ space }: { space: Schemas["Space"] }) {
  const { earlier, error, messages } = useMessages(space.id);
  return (
    <Card title="Conversation" isFlush>
      <div role="log" aria-label="Messages" tabIndex={0} className={styles.scroller}>
        <div className={styles.messages}>
          {earlier.hasNextPage && (
            <Button isSmall isBusy={earlier.isFetchingNextPage} onClick={() => void earlier.fetchNextPage()}>
              Show earlier messages
            </Button>
          )}
          <Loaded query={earlier}>
            {() =>
              messages.length === 0 ? (
                <Empty icon={MessagesSquare} title="Nothing has been said yet" />
              ) : (
                messages.map((message) => <Message key={message.id} message={message} />)
              )
            }
          </Loaded>
          <ErrorNote error={error} />
        </div>
      </div>
      {["open", "freed"].includes(space.status) && <Composer space={space} />}
    </Card>
  );
}

const Message = memo(function Message({ message }: { message: Schemas["Message"] }) {
  const { sender, content, isAgent, runId } = message;
  const [Icon, kind] = isAgent ? [Bot, "Agent"] : runId === null ? [User, "Person"] : [Workflow, "Run"];
  return (
    <article className={styles.message}>
      <span
        role="img"
        aria-label={kind}
        title={kind}
        className={styles.avatar}
        data-tone={isAgent ? "accent" : "plain"}
      >
        <Icon aria-hidden />
      </span>
      <p className={styles.head}>
        <strong>{sender}</strong> <Time at={message.createdAt} />{" "}
        {runId !== null && <Link to={links.run(runId)}>Run {shortId(runId)}</Link>}
      </p>
      {content.length > LONGEST_WHOLE ? (
        <Value value={content} label="Long message" />
      ) : (
        <Folded what="message">
          <Markdown text={content} />
        </Folded>
      )}
    </article>
  );
});

function Composer({ space }: { space: Schemas["Space"] }) {
  const [content, setContent] = useState("");
  const body = { content, sender: useSignature(), idempotencyKey: useIdempotencyKey(content) };
  const post = useAction(
    (sent: typeof body) =>
      api.POST("/api/v1/spaces/{space}/messages", { params: { path: { space: space.id } }, body: sent }),
    (_, sent) => setContent((now) => (now === sent.content ? "" : now)),
  );
  const slack = space.slackChannel === null ? "" : ` It also goes to ${space.slackChannel} on Slack.`;
  return (
    <form
      className={styles.composer}
      onSubmit={(event) => {
        event.preventDefault();
        post.mutate(body);
      }}
    >
      <Field label="Message" hint={`Agents hear it when they next work here.${slack}`}>
        <textarea
          required
          value={content}
          onChange={({ target }) => setContent(target.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
          }}
        />
      </Field>
      <div className={styles.sending}>
        <NameField />
        <Button type="submit" variant="primary" icon={Send} isBusy={post.isPending}>
          Post
        </Button>
      </div>
      <ErrorNote error={post.error} />
    </form>
  );
}
