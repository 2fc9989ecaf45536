from pathlib import Path

from segssm.fit.run_folder import RunFolder, Status


def test_a_follower_waits_while_windows_replaces_a_file(tmp_path, monkeypatch):
    folder = RunFolder(tmp_path)
    folder.write_status(Status(state="finished"))
    folder.write(folder.metrics, '{"epoch": 1}\n')
    busy, read = {folder.status, folder.metrics}, Path.read_bytes

    def refuse_once(path):
        if path in busy:
            busy.remove(path)
            raise PermissionError
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", refuse_once)
    assert folder.read_status().state == "finished" and folder.read_metrics() == [{"epoch": 1}]
    assert not busy
