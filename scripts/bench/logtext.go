package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

var (
	english = strings.Fields(`request response handler session token cache queue worker shard index commit retry timeout
		connection accepted closed started finished loading saving checkpoint gradient tensor layer attention compiling linking
		module package resolved download upload schedule container volume mount network address transaction rollback metrics
		trace transfer terminal external fatigue fallback kill skill segment panel exceptional territory default user account`)
	foreign = strings.Fields(`запрос ответ соединение закрыто загрузка сохранение 请求 响应 连接 已关闭 正在加载 检查点
		réponse démarré terminé größe überprüfung シャード 完了 ✓ → αρχείο`)
	rare = []string{
		"ERROR database is locked", "Traceback (most recent call last):", "FATAL out of disk", "panic: nil map", "worker Killed",
		"Segmentation fault", "java.lang.OutOfMemoryError", "step 912 lr=0.1 loss=nan", "order ABC12345XY rejected", "Fatal: bad object",
	}
)

// writeLog makes a seeded log of services, web servers, training, builds and
// JSON, in which one line in 20,000 is worth a match.
func writeLog(name string, size int, words []string, coloured bool) {
	file := must(os.Create(name))
	out := bufio.NewWriterSize(file, 1<<20)
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return words[random.IntN(len(words))] }
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for written := 0; written < size; {
		now = now.Add(time.Duration(random.IntN(9e6)))
		level, text := []string{"INFO", "INFO", "DEBUG", "WARN"}[random.IntN(4)], ""
		switch random.IntN(6) {
		case 0:
			text = fmt.Sprintf(`10.0.%d.%d "GET /api/v2/%s/%d HTTP/1.1" 200 %d "Mozilla/5.0 (X11; Linux)"`, random.IntN(256), random.IntN(256), word(), random.IntN(1e5), random.IntN(1e4))
		case 1:
			text = fmt.Sprintf("step %d/20000 lr=%.2e loss=%.4f tok/s=%d", random.IntN(20000), random.Float64()/1e3, random.Float64()*4, random.IntN(1e7))
		case 2:
			text = fmt.Sprintf(`{"msg":"%s %s","trace_id":"%016x","region":"EU-WEST%d","took_ms":%d}`, word(), word(), random.Uint64(), random.IntN(3), random.IntN(900))
		case 3:
			text = fmt.Sprintf("[%d/4096] Building CXX object src/%s/CMakeFiles/%s.cc.o", random.IntN(4096), word(), word())
		default:
			for range 3 + random.IntN(12) {
				text += word() + " "
			}
			text += fmt.Sprintf("id=%08X", random.Uint32())
		}
		if random.IntN(20000) == 0 {
			text = rare[random.IntN(len(rare))]
		}
		format := "%s %s %s\n"
		if coloured {
			format = "\x1b[2m%s\x1b[0m \x1b[1;32m%s\x1b[0m %s\n"
		}
		written += must(fmt.Fprintf(out, format, now.Format("2006-01-02T15:04:05.000Z"), level, text))
	}
	check(out.Flush())
	check(file.Sync())
	check(file.Close())
}
