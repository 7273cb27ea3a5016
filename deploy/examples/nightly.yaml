# Each evening: submit the volume's schools with a deadline, wait, and write the timetables back.
# A Solver's workers do the solving. The key makes a retried pod pick up the same batch.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-timetables
spec:
  schedule: "0 22 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 6
      activeDeadlineSeconds: 36000
      # A failed job, a broken hard rule or a missed deadline: running this again would change nothing.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [1, 3, 4]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          containers:
            - name: submit
              image: overnight:0.1.0
              workingDir: /data
              command: [sh, -c]
              args:
                - |
                  batch=$(overnight submit schools/* --time 10m --by 06:00 --key "$RUN" --skip-bad) || exit
                  overnight wait "$batch"
                  # Any other status means that the batch may not have ended.
                  case $? in 0|1|3|4) ;; *) exit 2 ;; esac
                  overnight results "$batch" --out "timetables/$RUN"
              env:
                - name: RUN
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
                - name: OVERNIGHT_DB
                  valueFrom: {secretKeyRef: {name: overnight, key: db}}
                # If the Secret has a `notify` URL, the workers post to it.
                - name: OVERNIGHT_NOTIFY
                  valueFrom: {secretKeyRef: {name: overnight, key: notify, optional: true}}
                # The zone of --by. Keep it the same as timeZone.
                - {name: TZ, value: Etc/UTC}
              volumeMounts:
                - {name: data, mountPath: /data}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: schools}
