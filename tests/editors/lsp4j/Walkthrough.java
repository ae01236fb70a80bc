import com.google.gson.JsonParser;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.eclipse.lsp4j.*;

/** What a user does in the IDE. It prints the name of each mission that it finishes. */
public class Walkthrough extends Ide {
    static final Range TOP = new Range(new Position(0, 0), new Position(0, 0));
    static final Path LATCH = Path.of(System.getenv("LATCH"));

    final Path project;
    final String views;

    Walkthrough(Path template, Path capabilities, Path project) throws Exception {
        super(template, capabilities, project);
        this.project = project;
        views = open(project.resolve("views.py"));
    }

    public static void main(String[] paths) {
        try {
            var ide = new Walkthrough(Path.of(paths[0]), Path.of(paths[1]), Path.of(paths[2]));
            ide.findingWithItsTraceAndFix();
            ide.cancelling();
            ide.everyMission();
            ide.reports();
            ide.commandCenter();
            ide.dismissing();
            ide.badSetting();
            await(ide.server.shutdown());
            ide.server.exit();
            System.exit(await(ide.process.onExit()).exitValue());
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    Diagnostic finding() throws Exception {
        until(() -> !diagnostics.getOrDefault(views, List.of()).isEmpty());
        return diagnostics.get(views).get(0);
    }

    void findingWithItsTraceAndFix() throws Exception {
        var finding = finding();
        check(finding.getCode().getLeft().equals("sql-injection"), finding);
        var trace = finding.getRelatedInformation();
        var sink = trace.get(trace.size() - 1).getLocation();
        check(sink.getUri().endsWith("/db.py"), trace);
        // Java counts in UTF-16, and the sink follows an emoji.
        var line = Files.readAllLines(project.resolve("db.py")).get(sink.getRange().getStart().getLine());
        check(line.startsWith("cursor.execute(", sink.getRange().getStart().getCharacter()), sink);

        var at = new HoverParams(new TextDocumentIdentifier(views), finding.getRange().getStart());
        var hover = await(server.getTextDocumentService().hover(at));
        check(hover.getContents().getRight().getValue().contains("sql-injection"), hover);

        var fixes = actions(views, finding.getRange(), finding);
        var fix = first(fixes, it -> Boolean.TRUE.equals(it.getIsPreferred()));
        var change = fix.getEdit().getDocumentChanges().get(0).getLeft();
        check(change.getTextDocument().getUri().equals(sink.getUri()), change);
        check(change.getEdits().toString().contains("?"), change);
    }

    void intend(String text) throws Exception {
        run(first(actions(views, TOP), it -> it.getTitle().contains(text)).getCommand());
    }

    void cancelling() throws Exception {
        var idle = lenses(views);
        Files.createFile(LATCH);
        for (var way : List.of("lens", "action", "progress bar")) {
            int refreshes = lensRefreshes.get();
            intend("Review the repository");
            var bar = next(progressBars);
            until(() -> lensRefreshes.get() == refreshes + 1);
            switch (way) {
                case "lens" -> clickLens(views, "Cancel the repository mission");
                case "action" -> intend("Cancel the repository mission");
                default -> server.cancelProgress(new WorkDoneProgressCancelParams(bar.getToken()));
            }
            hear("repository mission: cancelled");
            until(() -> lensRefreshes.get() == refreshes + 2);
            check(lenses(views).equals(idle), lenses(views));
        }
        Files.delete(LATCH);

        // Closing a picker's balloon.
        clickLens(views, "Launch a mission");
        next(pickers).answer().cancel(true);
    }

    Path shownFile() throws Exception {
        return Path.of(URI.create(next(shown).getUri()));
    }

    void finish(String mission) throws Exception {
        var outcome = hear("'s " + mission + " mission: ");
        // The history that the battle replays is not on the stand-in for GitHub.
        var verdicts = mission.equals("battle") ? "INCOMPLETE" : "(PASS|NEEDS WORK|BLOCK)";
        check(outcome.matches(".*mission: " + verdicts + ", .*"), outcome);
        check(Files.readString(shownFile()).contains(outcome.split(": |, ")[1]), outcome);
        System.out.println(mission);
    }

    void everyMission() throws Exception {
        intend("Launch a mission");
        var offered = next(pickers);
        offered.answer().complete(null);
        for (var title : offered.titles()) {
            clickLens(views, "Launch a mission");
            next(pickers).choose(title);
            finish(title.split(":")[0]);
        }
        clickLens(views, "Pull requests");
        next(pickers).choose("#7 Add ping");
        finish("pull-request");
    }

    void reports() throws Exception {
        intend("Open a report");
        next(pickers).choose("pull-request: BLOCK");
        var file = shownFile();
        check(Files.readString(file).contains("ping.py"), file);

        // The lens of an open report is about the workspace.
        clickLens(open(file), "Reports");
        next(pickers).choose("standards");
        check(Files.readString(shownFile()).contains("engineering standard"), "another report");
    }

    void commandCenter() throws Exception {
        clickLens(views, "Command Center");
        var page = next(shown);
        check(page.getExternal() && page.getUri().startsWith("http://127.0.0.1:"), page);
        var reply = (HttpURLConnection) URI.create(page.getUri()).toURL().openConnection(Proxy.NO_PROXY);
        check(new String(reply.getInputStream().readAllBytes()).contains("Sergeant"), page);
    }

    void dismissing() throws Exception {
        var finding = finding();
        var offered = actions(views, finding.getRange(), finding);
        run(first(offered, it -> it.getTitle().startsWith("Not a problem")).getCommand());
        until(() -> diagnostics.get(views).isEmpty());
    }

    void badSetting() throws Exception {
        messages.clear();
        settings = JsonParser.parseString("{sergeant: {llm: {council: 'loud'}}}").getAsJsonObject();
        server.getWorkspaceService().didChangeConfiguration(new DidChangeConfigurationParams(settings));
        intend("Review this file");
        hear("sergeant.llm.council");
    }
}
